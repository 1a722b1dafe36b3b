// A table with four commits, in this tab's memory.
import { loadCatalog, schema, t } from 'icecore';

export async function sampleTable() {
  const catalog = await loadCatalog('kiosko', { type: 'in-memory' });
  await catalog.createNamespace('kiosko');
  const products = await catalog.createTable('kiosko.dim_product', {
    schema: schema({ product_id: t.string(), category: t.string(), unit_cost: t.double() }),
  });
  await products.append([
    { product_id: 'P001', category: 'beverages', unit_cost: 0.4 },
    { product_id: 'P002', category: 'snacks', unit_cost: 0.6 },
    { product_id: 'P003', category: 'beverages', unit_cost: 0.35 },
  ]);
  await products.append([{ product_id: 'P004', category: 'electronics', unit_cost: 2.1 }]);
  await products.delete({ product_id: 'P003' });
  await products.upsert([{ product_id: 'P002', category: 'health-snacks', unit_cost: 0.68 }], { key: 'product_id' });
  return products;
}
