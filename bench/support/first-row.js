// The program whose start-up is timed: prints the first order's id from the catalog in the given folder.
import { loadCatalog } from 'icecore';

const folder = process.argv[2];
const catalog = await loadCatalog('bench', { uri: `sqlite:///${folder}/catalog.db`, warehouse: folder });
const table = await catalog.loadTable('bench.orders');
const [row] = await table.scan({ limit: 1 }).toArray();
console.log(row.order_id);
