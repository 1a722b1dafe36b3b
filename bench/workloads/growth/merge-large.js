import assert from 'node:assert/strict';
import { referee } from '../../support/referee.js';
import { loadTable, newTable } from '../../support/tables.js';

/** Ids from `first` on, in an order that has no runs. */
function* rows(count, first, price) {
  for (let i = 0; i < count; i++) {
    const id = first + ((i * 7_368_787) % count);
    yield { id, name: `item ${id}`, store: `S${id % 50}`, price };
  }
}

export default {
  title: 'Upsert 20M rows into 20M, half of them new',
  maxMegabytes: 512,
  repeats: 1,
  prepare: ({ size }) => ({ count: size(20_000_000) }),
  sides: {
    icecore: {
      async build({ input, folder }) {
        const { schema, t } = await import('icecore');
        const columns = { id: t.long(), name: t.string(), store: t.string(), price: t.double() };
        await (await newTable(folder, schema(columns))).append(rows(input.count, 0, 1));
      },
      async repeat({ input: { count }, folder, time }) {
        const table = await loadTable(folder);
        await time(() => table.upsert(rows(count, count / 2, 2), { key: 'id' }));
        return table.metadataLocation;
      },
    },
  },
  async check(metadata, { count }) {
    const code = `
      import pyarrow.compute as pc
      from pyiceberg.table import StaticTable
      rows = StaticTable.from_metadata(metadata).scan(selected_fields=["id", "price"]).to_arrow()
      ids, prices = rows["id"].combine_chunks(), rows["price"].combine_chunks()
      is_new = pc.greater_equal(ids, count // 2)
      ids.sort().equals(pa.arange(0, count * 3 // 2)) and prices.equals(pc.if_else(is_new, 2.0, 1.0))`;
    assert.ok(await referee.run(code, { metadata, count }), 'a row is missing, doubled or has the wrong price');
  },
};
