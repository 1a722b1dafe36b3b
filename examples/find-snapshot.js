// Finds a snapshot whose id nobody kept, and undoes the overwrite that followed it.
import { catalog, productSchema, productsWith } from './kiosko.js';

const products = await catalog.createTable('kiosko.dim_product', { schema: productSchema });
const first = await products.append(productsWith('snacks', 0.6));
const overwrite = await products.overwrite(productsWith('health-snacks', 0.68));

async function categoryAt(point) {
  const [row] = await products.scan({ ...point, rowFilter: { product_id: 'P002' } }).toArray();
  return row?.category ?? 'empty';
}

// An overwrite is two snapshots in one commit. Only its id reads the empty one between them.
const states = await Promise.all(products.history().map(({ snapshotId }) => categoryAt({ snapshotId })));
console.log(`history: ${states.join(', ')}`);

const byContent = await products.findSnapshot({ product_id: 'P002', category: 'snacks' });
const byTime = products.snapshotAsOfTimestamp(overwrite.timestampMs, { inclusive: false });
console.log(`found by content: ${byContent.snapshotId === first.snapshotId}`);
console.log(`found by time: ${byTime.snapshotId === first.snapshotId}`);

await products.undo();
console.log(`after undo: ${await categoryAt({ ref: 'main' })}`);
