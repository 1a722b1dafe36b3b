// What the examples share: a throwaway catalog that holds a week of orders, and the products that were sold.
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { loadCatalog, schema, t } from 'icecore';

const warehouse = mkdtempSync(join(tmpdir(), 'kiosko-'));
process.on('exit', () => rmSync(warehouse, { recursive: true, force: true }));

export const catalog = await loadCatalog('kiosko', {
  type: 'sql',
  uri: `sqlite:///${warehouse}/catalog.db`,
  warehouse,
});
await catalog.createNamespace('kiosko');

export const orders = await catalog.createTable('kiosko.fact_orders', {
  schema: schema({
    order_id: t.string(),
    store_id: t.string(),
    product_id: t.string(),
    quantity: t.int(),
    unit_price: t.double(),
    order_ts: t.timestamp(),
  }),
});

const [, ...lines] = readFileSync(new URL('../assets/orders.csv', import.meta.url), 'utf8')
  .trim()
  .split(/\r?\n/);
await orders.append(
  lines.map((line) => {
    const [order_id, store_id, product_id, quantity, price, order_ts] = line.split(',');
    return { order_id, store_id, product_id, quantity: Number(quantity), unit_price: Number(price), order_ts };
  }),
);

export const productSchema = schema({ product_id: t.string(), category: t.string(), unit_cost: t.double() });

/** The four products. Only P002 ever changes. */
export const productsWith = (category, unit_cost) => [
  { product_id: 'P001', category: 'beverages', unit_cost: 0.4 },
  { product_id: 'P002', category, unit_cost },
  { product_id: 'P003', category: 'beverages', unit_cost: 0.35 },
  { product_id: 'P004', category: 'electronics', unit_cost: 2.1 },
];
