// A product's cost is overwritten after the sales. The earlier snapshot still gives the true margin.
import { catalog, orders, productSchema, productsWith } from './kiosko.js';

const products = await catalog.createTable('kiosko.dim_product', { schema: productSchema });
const first = await products.append(productsWith('snacks', 0.6));
await products.overwrite(productsWith('health-snacks', 0.68));

async function report(title, productScan) {
  const byId = new Map((await productScan.toArray()).map((product) => [product.product_id, product]));
  const totals = new Map();
  for await (const { product_id, quantity, unit_price } of orders.scan()) {
    const { category, unit_cost } = byId.get(product_id);
    const [revenue, margin] = totals.get(category) ?? [0, 0];
    totals.set(category, [revenue + quantity * unit_price, margin + quantity * (unit_price - unit_cost)]);
  }
  console.log(title);
  for (const [category, [revenue, margin]] of [...totals].sort()) {
    console.log(`  ${category}: revenue ${revenue.toFixed(2)}, margin ${margin.toFixed(2)}`);
  }
}

await report('today', products.scan());
await report('as of the first snapshot', products.scan({ snapshotId: first.snapshotId }));
