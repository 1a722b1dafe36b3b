// A cost changes twice during the week, so each order needs the cost of its own day.
import { catalog, orders, productSchema, productsWith } from './kiosko.js';

const P002 = { product_id: 'P002' };
const products = await catalog.createTable('kiosko.dim_product', { schema: productSchema });
await products.append(productsWith('snacks', 0.6), { effectiveAt: '2026-08-01T00:00:00Z' });
await products.update(P002, { unit_cost: 0.68 }, { effectiveAt: '2026-08-05T00:00:00Z' });
await products.update(P002, { unit_cost: 0.75 }, { effectiveAt: '2026-08-07T00:00:00Z' });

for await (const { unit_cost, valid_from } of products.versions({ key: 'product_id', rowFilter: P002 })) {
  console.log(`${unit_cost.toFixed(2)} from ${valid_from.toISOString().slice(0, 10)}`);
}

let margin = 0;
const sales = orders.scan({ rowFilter: P002 }).joinAsOf(products, { on: 'product_id', at: 'order_ts' });
for await (const { fact, dimension } of sales) margin += fact.quantity * (fact.unit_price - dimension.unit_cost);
console.log(`margin ${margin.toFixed(2)}`);
