// A program: deletes the orders whose ids are in the given JSON file from the table in the given folder.
// It runs the source, as the package has no way to write equality deletes.
import { readFileSync } from 'node:fs';
import { commitEqualityDeletes } from '../../test/support/equality-deletes.js';
import { closeCatalogs, loadTable } from './tables.js';

const [folder, idsFile] = process.argv.slice(2);
const keys = JSON.parse(readFileSync(idsFile, 'utf8')).map((id) => ({ order_id: id }));
await commitEqualityDeletes(await loadTable(folder), keys);
await closeCatalogs();
