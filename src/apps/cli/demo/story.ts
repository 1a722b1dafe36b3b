// Each act tells its part and returns its figures, all of which are read back from the tables.
import type { Catalog } from '../../../api/catalog.js';
import type { Table } from '../../../api/table.js';
import type { InputOf } from '../../../spec/schema.js';
import type { Snapshot } from '../../../spec/snapshot.js';
import { describeAnatomy } from '../commands/anatomy.js';
import { counted, formatTime } from '../output/readable.js';
import {
  byCategory,
  type CategoryFigures,
  marginOf,
  ORDERS,
  type Order,
  PRODUCTS,
  type Product,
  productsWith,
  readOrders,
  revenueOf,
} from './kiosko.js';
import { type Narrator, TABLES } from './stage.js';

type Orders = Table<Order, InputOf<typeof ORDERS>>;
type Products = Table<Product, InputOf<typeof PRODUCTS>>;

const P002 = { product_id: 'P002' };
const money = (amount: number) => amount.toFixed(2);

export async function tellStory(catalog: Catalog, voice: Narrator): Promise<object> {
  const orders = await catalog.createTable(TABLES.orders, { schema: ORDERS });
  const products = await catalog.createTable(TABLES.products, { schema: PRODUCTS });
  const costs = await catalog.createTable(TABLES.costs, { schema: PRODUCTS, identifierFields: ['product_id'] });
  const sales = await loadOrders(orders, voice);
  const anatomy = await followChain(orders, voice);
  const { first, history } = await changeProduct(products, voice);
  const margins = await travel(orders, products, first, voice);
  const recovered = await recover(products, first, voice);
  return { ...sales, anatomy, history, ...margins, recovered, ...(await joinInTime(orders, costs, voice)) };
}

async function loadOrders(orders: Orders, voice: Narrator) {
  await voice.act('A week of orders becomes a table');
  await orders.append(readOrders());
  const rows = await orders.scan().toArray();
  const revenue = revenueOf(rows);
  await voice.say(`${orders.name} holds ${counted(rows.length, 'order')}, with a revenue of ${money(revenue)}.`);
  return { orders: rows.length, revenue };
}

async function followChain(orders: Orders, voice: Narrator) {
  await voice.act('Five links lead from its name to its rows');
  const anatomy = await orders.anatomy();
  await voice.say(describeAnatomy(anatomy, orders.location()));
  const { ok } = await orders.verify({ deep: true });
  await voice.say(`Checked against each other and the data, the links ${ok ? 'agree' : 'do not agree'}.`);
  const { snapshots, manifestLists, manifests, dataFiles } = anatomy.counts;
  return { snapshots, manifestLists, manifests, dataFiles, verified: ok };
}

async function changeProduct(products: Products, voice: Narrator) {
  await voice.act('A product changes, and the table remembers');
  const first = await products.append(productsWith('snacks', 0.6));
  await products.overwrite(productsWith('health-snacks', 0.68));
  const columns = products.schema().fields.map(({ name }) => name);
  await voice.say(
    `${products.name} has no column for history: ${columns.join(', ')}.`,
    `After the week, an overwrite gives P002 a new category and cost. There are ${products.history().length} history entries:`,
  );
  const rows = [['snapshot', 'operation', 'P002']];
  const history: string[] = [];
  for (const { snapshotId } of products.history()) {
    const [row] = await products.scan({ snapshotId, rowFilter: P002 }).toArray();
    const state = row ? `${row.category} at ${money(row.unit_cost)}` : 'empty';
    rows.push([String(snapshotId), products.snapshotById(snapshotId)?.operation ?? '', state]);
    history.push(row?.category ?? 'empty');
  }
  await voice.show(rows);
  await voice.say(
    `The overwrite deleted and appended in one commit, so the log shows ${counted((await products.log()).length, 'commit')}.`,
    'No reader saw the empty table, and neither time travel nor undo stops there.',
  );
  return { first, history };
}

async function travel(orders: Orders, products: Products, { snapshotId }: Snapshot, voice: Narrator) {
  await voice.act("Time travel puts the week's margin right");
  const sold = await orders.scan().toArray();
  const [current, past] = [await products.scan().toArray(), await products.scan({ snapshotId }).toArray()];
  const [today, asOfFirst] = [byCategory(sold, current), byCategory(sold, past)];
  const cells = ({ category, revenue, margin }: CategoryFigures) => [
    category,
    money(revenue).padStart(7),
    money(margin).padStart(6),
  ];
  await voice.show([
    ['today', 'revenue', 'margin', '  ', 'first snapshot', 'revenue', 'margin'],
    ...today.map((figures, i) => [...cells(figures), '', ...cells(asOfFirst[i])]),
  ]);
  const bars = sold.filter(({ product_id }) => product_id === P002.product_id);
  const [marginToday, marginAsOfFirst] = [current, past].map(
    (rows) => byCategory(bars, rows).find(({ revenue }) => revenue > 0)?.margin ?? 0,
  );
  await voice.say(
    `P002's margin is ${money(marginToday)} at today's cost, and ${money(marginAsOfFirst)} as of the first snapshot,`,
    'which holds the cost that those orders were sold at.',
  );
  return { today, asOfFirst, marginToday, marginAsOfFirst };
}

async function recover(products: Products, first: Snapshot, voice: Narrator) {
  await voice.act('Nobody wrote down the snapshot id');
  const justBefore = (products.currentSnapshot() as Snapshot).timestampMs - 1;
  const byContent = await products.findSnapshot({ ...P002, category: 'snacks' });
  const byTime = products.snapshotAsOfTimestamp(justBefore);
  const isFirst = (found?: Snapshot) => found?.snapshotId === first.snapshotId;
  const cells = (found?: Snapshot) => [String(found?.snapshotId), isFirst(found) ? 'the first snapshot' : 'another'];
  await voice.show([
    ['by content', 'P002 is in snacks', ...cells(byContent)],
    ['by time', formatTime(justBefore), ...cells(byTime)],
  ]);
  return { byContent: isFirst(byContent), byTime: isFirst(byTime) };
}

async function joinInTime(orders: Orders, costs: Products, voice: Narrator) {
  await voice.act('What if the cost had changed twice during the week?');
  await costs.append(productsWith('snacks', 0.6), { effectiveAt: '2026-08-01T00:00:00Z' });
  await costs.update(P002, { unit_cost: 0.68 }, { effectiveAt: '2026-08-05T00:00:00Z' });
  await costs.update(P002, { unit_cost: 0.75 }, { effectiveAt: '2026-08-07T00:00:00Z' });
  await voice.say(`Each write to ${costs.name} says from when it holds. P002's versions follow from its snapshots:`);
  const versions = await costs.versions({ rowFilter: P002 }).toArray();
  const bars = orders.scan({ rowFilter: P002 });
  const sold = await bars.toArray();
  const day = (time: Date | null) => time?.toISOString().slice(0, 10) ?? 'now';
  await voice.show([
    ['cost', 'from', 'until', 'margin, if used for the whole week'],
    ...versions.map((row) => [
      money(row.unit_cost),
      day(row.valid_from),
      day(row.valid_to),
      money(marginOf(sold, () => row)).padStart(5),
    ]),
  ]);
  const pairs = await bars.joinAsOf(costs, { on: 'product_id', at: 'order_ts' }).toArray();
  const inForce = new Map(pairs.map(({ fact, dimension }) => [fact, dimension as Product]));
  const marginByJoinAsOf = marginOf([...inForce.keys()], (order) => inForce.get(order) as Product);
  await voice.say(
    'No one snapshot is right for every order. joinAsOf gives each the cost in force at its',
    `own time, and P002's margin is ${money(marginByJoinAsOf)}.`,
  );
  return { marginByJoinAsOf };
}
