// Compiled, never run: each `same` holds only if the two types are identical.
import { and, gte, isIn, isNull, loadCatalog, lt, not, or, type RowOf, schema, startsWith, t } from 'icecore';

type Equal<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;
declare function same<Expected>(): <Actual>(
  actual: Actual,
  ...proof: Equal<Actual, Expected> extends true ? [] : [never]
) => void;

const catalog = await loadCatalog();
const columns = schema({
  id: t.long(),
  name: t.string(),
  cost: t.double(),
  at: t.timestamp(),
  note: t.string().optional(),
  place: t.struct({ city: t.string(), zip: t.int() }),
});
const table = await catalog.createTable('db.t', { schema: columns });
type Row = {
  id: bigint;
  name: string;
  cost: number;
  at: Date;
  note: string | null;
  place: { city: string; zip: number };
};

same<Row[]>()(await table.scan().toArray());
same<Row>()({} as RowOf<typeof columns>);
same<{ name: string; place: { zip: number }; _pos: bigint }[]>()(
  await table.scan({ selectedFields: ['name', 'place.zip', '_pos'] }).toArray(),
);
same<{ at: string }[]>()(await table.scan({ selectedFields: ['at'], timestamps: 'string' }).toArray());
same<Record<string, unknown>[]>()(await table.scan({ schema: 'snapshot' }).toArray());
same<Record<string, unknown>[]>()(
  await (await catalog.loadTable('db.t'))
    .scan({ selectedFields: ['any'], rowFilter: { x: gte(1), y: null } })
    .toArray(),
);
for await (const row of (await catalog.loadTable('db.t', { schema: columns })).scan()) same<Row>()(row);

const evolved = await table
  .updateSchema()
  .addColumn('country', t.string().optional())
  .renameColumn('cost', 'price')
  .deleteColumn('place')
  .commit();
same<{ id: bigint; name: string; price: number; at: Date; note: string | null; country: string | null }[]>()(
  await evolved.scan().toArray(),
);
await evolved.append([{ id: 1, name: 'a', price: 1, at: '2026-08-03T10:00:00' }]);
await evolved.append(await evolved.scan().toArrow());
await evolved.append(evolved.scan().batches());
await evolved.update({ id: 1 }, (row) => ({ price: row.price + 1 }));
await evolved.upsert(evolved.scan(), { key: ['id', 'name'] });

table.scan({
  rowFilter: or({ id: isIn([1n, 2n]), note: isNull() }, not({ cost: and(gte(1), lt(2)) }), "name = 'a'", {
    'place.city': startsWith('L'),
  }),
});
table.scan({ rowFilter: { at: gte('2026-08-03'), place: { zip: 5 } } });

// @ts-expect-error a required column is missing
await evolved.append([{ id: 1 }]);
// @ts-expect-error no such column
table.scan({ rowFilter: { nmae: 'a' } });
// @ts-expect-error no such column
table.scan({ selectedFields: ['nmae'] });
// @ts-expect-error the wrong type of value
table.scan({ rowFilter: { cost: gte('high') } });
// @ts-expect-error a number may have lost digits
table.scan({ snapshotId: 5 });
// @ts-expect-error a failed look-up must not mean "today"
table.scan({ snapshotId: table.currentSnapshot()?.snapshotId });
// @ts-expect-error nor may a missing branch mean "main"
await table.append([], { branch: undefined });
// @ts-expect-error nor a missing filter "everything"
await table.overwrite([], { rowFilter: undefined });
// @ts-expect-error no such option
await table.append([], { brnach: 'audit' });

declare const stored: import('icecore').WriteOptions;
await table.append([], stored);
await table.append([], { branch: 'audit', onProgress: ({ rows }) => same<number>()(rows) });
await table.merge([], { key: 'id', whenMatched: (target, source) => ({ cost: target.cost + source.cost }) });

declare const ref: string | undefined;
table.scan(ref ? { ref } : {});
table.scan({ limit: 1, ...(ref && { ref }) });
// @ts-expect-error nor a missing start "the beginning"
table.changes({ from: ref });

const [changed] = await table.changes({ key: 'id', columnNames: { _change_ordinal: 'step' } }).toArray();
same<number>()(changed.step);
same<bigint>()(changed._commit_snapshot_id);
same<Date | null>()((await table.versions({ key: 'id' }).toArray())[0].valid_to);
same<Row | null>()((await table.scan().joinAsOf(table, { on: 'id', at: 'at' }).toArray())[0].dimension);
same<Row | null>()((await table.scan().joinAsOf(table.versions(), { on: 'id', at: 'at' }).toArray())[0].dimension);

// A catalog's properties may come from anywhere that gives text.
declare const fromFile: Record<string, string>;
declare const mixed: Record<string, string | number | boolean>;
await loadCatalog('a', fromFile);
await loadCatalog('b', mixed);
