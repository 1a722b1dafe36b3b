import assert from 'node:assert/strict';
import { loadTable, newTable, openCatalog } from '../../support/tables.js';

const [PRODUCTS, COMMITS, START, DAY] = [2000, 100, Date.UTC(2026, 0, 1), 86_400_000];

/** Each day's overwrite changes a tenth of the costs. */
const costOf = (product, day) => product + Math.floor((day + (product % 10)) / 10) / 100;
const productOf = (order) => (order * 7919) % PRODUCTS;
const timeOf = (order, orders) => START + Math.floor((order / orders) * COMMITS * DAY);

async function buildFacts({ input, folder }) {
  const { schema, t } = await import('icecore');
  const columns = {
    order_id: t.string(),
    store_id: t.string(),
    product_id: t.string(),
    quantity: t.int(),
    unit_price: t.double(),
    revenue: t.double(),
    order_ts: t.timestamp(),
  };
  function* orders() {
    for (let i = 0; i < input.facts; i++) {
      const [quantity, order_ts] = [1 + (i % 6), new Date(timeOf(i, input.facts))];
      yield {
        order_id: `ORD-${i}`,
        store_id: `S${i % 50}`,
        product_id: `P${productOf(i)}`,
        quantity,
        unit_price: 1.2,
        revenue: quantity * 1.2,
        order_ts,
      };
    }
  }
  await (await newTable(folder, schema(columns))).append(orders());
}

async function build({ input, folder }) {
  const { schema, t } = await import('icecore');
  await buildFacts({ input, folder });
  const products = await (await openCatalog(folder)).createTable('bench.products', {
    schema: schema({ product_id: t.string(), category: t.string(), unit_cost: t.double() }),
  });
  for (let day = 0; day < COMMITS; day++) {
    const rows = Array.from({ length: PRODUCTS }, (_, i) => ({
      product_id: `P${i}`,
      category: `category ${i % 20}`,
      unit_cost: costOf(i, day),
    }));
    await products.overwrite(rows, { effectiveAt: new Date(START + day * DAY) });
  }
}

export default {
  title: 'Join 2M facts as of their time to 100 commits of 2,000 rows, against a plain scan to rows',
  baseline: 'plain',
  atMost: 3,
  repeats: 3,
  prepare: ({ size }) => ({ facts: size(2_000_000) }),
  sides: {
    icecore: {
      build,
      async repeat({ folder, time }) {
        const [orders, products] = [
          await loadTable(folder),
          await (await openCatalog(folder)).loadTable('bench.products'),
        ];
        const joined = await time(() =>
          orders.scan().joinAsOf(products, { on: 'product_id', at: 'order_ts' }).toArray(),
        );
        const isRight = ({ fact, dimension }) =>
          dimension.unit_cost === costOf(Number(fact.product_id.slice(1)), Math.floor((fact.order_ts - START) / DAY));
        return joined.filter(isRight).length;
      },
    },
    plain: {
      build: buildFacts,
      async repeat({ folder, time }) {
        const orders = await loadTable(folder);
        return (await time(() => orders.scan().toArray())).length;
      },
    },
  },
  check: (rows, input) => assert.equal(rows, input.facts),
};
