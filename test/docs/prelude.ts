// What the examples of a docs page take as given. It runs in an empty working folder.
import { writeFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { loadCatalog, schema, t } from 'icecore';

export const catalog = await loadCatalog('kiosko', { warehouse: 'given' });
await catalog.createNamespace('kiosko');
await catalog.createNamespace('shop');

export const table = await catalog.createTable('kiosko.dim_product', {
  schema: schema({ product_id: t.string(), category: t.string(), unit_cost: t.double() }),
});
export const rows = [
  { product_id: 'P001', category: 'beverages', unit_cost: 0.35 },
  { product_id: 'P002', category: 'snacks', unit_cost: 0.6 },
];
for (const row of rows) await table.append([row], { effectiveAt: '2026-08-01' });
await table.append([{ product_id: 'P004', category: 'electronics', unit_cost: 2.1 }], { effectiveAt: '2026-08-02' });

export const orders = await catalog.createTable('kiosko.orders', {
  schema: schema({
    order_id: t.string(),
    store_id: t.string(),
    product_id: t.string(),
    customer_id: t.string(),
    order_ts: t.timestamp(),
  }),
  partitionBy: ['day(order_ts)'],
});
await orders.append([
  { order_id: 'ORD-1', store_id: 'S01', product_id: 'P002', customer_id: 'C042', order_ts: '2026-08-03T11:37:00' },
]);

const csv = 'order_id,unit_price\nORD-1,1.20\n';
writeFileSync('a.csv', csv);
writeFileSync('b.csv.gz', gzipSync(csv));
export const request = Buffer.from('{"kind":"click"}\n');
