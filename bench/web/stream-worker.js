import { loadCatalog, schema, t } from 'icecore';
import { workerOf } from './worker-of.js';

const ORDERS = schema({
  order_id: t.string(),
  store_id: t.string(),
  product_id: t.string(),
  quantity: t.int(),
  unit_price: t.double(),
  revenue: t.double(),
  order_ts: t.timestamptz(),
});

function order(index) {
  const mixed = Math.imul(index ^ (index >>> 7), 2654435761) >>> 4;
  const product = mixed % 2000;
  const quantity = 1 + ((mixed >>> 11) % 9);
  const cents = 50 + ((product * 7919) % 5000);
  return {
    order_id: `ORD-${String(index).padStart(9, '0')}`,
    store_id: `S${(mixed >>> 16) % 50}`,
    product_id: `P${product}`,
    quantity,
    unit_price: cents / 100,
    revenue: (cents * quantity) / 100,
    order_ts: new Date(Date.UTC(2026, 7, 3) + index * 300 + (mixed % 300)),
  };
}

function* orders(count) {
  for (let index = 0; index < count; index++) yield order(index);
}

function isSame(actual, expected) {
  for (const name in expected) if (actual[name].valueOf() !== expected[name].valueOf()) return false;
  return true;
}

// The inspector does not report WebAssembly's memory, so every instance is noted as it is made.
const memories = [];
WebAssembly.Instance = new Proxy(WebAssembly.Instance, {
  construct(Instance, args) {
    const instance = new Instance(...args);
    memories.push(...Object.values(instance.exports).filter((value) => value instanceof WebAssembly.Memory));
    return instance;
  },
});

export default workerOf({
  async appendAndScan(rows, env) {
    const catalog = await loadCatalog('bench', {
      type: 'd1',
      database: env.DB,
      warehouse: 's3://lake/bench',
      buckets: { lake: env.LAKE },
    });
    await catalog.createNamespace('bench', { ifNotExists: true });
    const table = await catalog.createTable('bench.orders', { schema: ORDERS });
    await table.append(orders(rows));
    let scanned = 0;
    let wrong = 0;
    for await (const row of table.scan()) if (!isSame(row, order(scanned++))) wrong++;
    await catalog.dropTable('bench.orders');
    return { scanned, wrong };
  },
  wasmBytes: () => memories.reduce((sum, { buffer }) => sum + buffer.byteLength, 0),
});
