import { tableFromArrays } from 'apache-arrow';
import { InvalidDataError, t, ValidationError } from 'icecore';
import { expect, test } from 'vitest';
import { raceOnce } from '../support/raw-files.js';
import { column, newTable } from '../support/warehouse.js';

const COLUMNS = {
  id: t.int(),
  name: t.string(),
  price: t.double().optional(),
  unit: t.string().default('kg'),
  shop: t.struct({ city: t.string(), zip: t.string().optional() }).optional(),
};
const TEA = { id: 1, name: 'tea', price: 2, unit: 'box', shop: { city: 'Lima', zip: '15001' } };
const RICE = { id: 2, name: 'rice', price: 3, unit: 'bag', shop: null };

async function products() {
  const made = await newTable(COLUMNS, { identifierFields: ['id'], formatVersion: 3 });
  await made.table.append([TEA, RICE]);
  return { ...made, rows: async () => (await made.table.scan().toArray()).sort((a, b) => a.id - b.id) };
}

test('each row keeps what it leaves out, null clears, and a new row gets the defaults', async () => {
  const { table, rows } = await products();
  await table.upsert([
    { id: 1, price: null, unit: undefined, shop: { city: 'Cusco' } },
    { id: 2, shop: { city: 'Piura' } },
    { id: 3, name: 'salt' },
  ]);
  expect(await rows()).toEqual([
    { ...TEA, price: null, shop: { city: 'Cusco', zip: '15001' } },
    { ...RICE, shop: { city: 'Piura', zip: null } },
    { id: 3, name: 'salt', price: null, unit: 'kg', shop: null },
  ]);
});

test('Arrow data keeps the columns that it lacks', async () => {
  const { table, rows } = await products();
  const result = await table.upsert(tableFromArrays({ id: Int32Array.of(1, 2), price: Float64Array.of(5, 3) }));
  expect(result.rowsUpdated).toBe(1);
  expect(await rows()).toEqual([{ ...TEA, price: 5 }, RICE]);
});

test.each([
  [{ id: 3, price: 1 }, 'name'],
  [{ id: 1, name: null }, 'name'],
  [{ id: 2, shop: { zip: '1' } }, 'shop.city'],
])('%j has no value for a required column, and is refused', async (row, name) => {
  const { table, rows } = await products();
  const writing = table.upsert([{ id: 9, name: 'fine' }, row]);
  await expect(writing).rejects.toThrow(InvalidDataError);
  await expect(writing).rejects.toThrow(`column "${name}", row 1`);
  expect(await rows()).toEqual([TEA, RICE]);
});

test("merge's function sees only what the source gave", async () => {
  const { table, rows } = await products();
  const seen = [];
  await table.merge([{ id: 1, price: 4 }], { whenMatched: (_, source) => seen.push(source) && source });
  expect(seen).toStrictEqual([{ id: 1, price: 4 }]);
  expect(await rows()).toEqual([{ ...TEA, price: 4 }, RICE]);
});

test('columns and fields that are added and filled during the upsert stay', async () => {
  const { table, reload, rows } = await products();
  const rival = await reload();
  raceOnce(table, async () => {
    const text = t.string().optional();
    await rival.updateSchema().addColumn('note', text).addColumn('shop.street', text).commit();
    await rival.upsert([{ id: 1, note: 'keep', shop: { street: 'Sol' } }]);
  });
  await table.upsert([{ ...TEA, price: 9 }]);
  expect((await rows())[0]).toEqual({ ...TEA, price: 9, note: 'keep', shop: { ...TEA.shop, street: 'Sol' } });
});

test.each([1, 2])(
  'overwritePartitions refuses a v%i table that is not partitioned, or no longer',
  async (formatVersion) => {
    const { table } = await newTable({ id: t.int() }, { formatVersion, partitionBy: ['id'] });
    await table.append([{ id: 1 }, { id: 2 }]);
    await table.updateSpec().removeField('id').commit();
    await expect(table.overwritePartitions([{ id: 1 }])).rejects.toThrow(ValidationError);
    expect(await column(table, 'id')).toEqual([1, 2]);
  },
);

test("update, and merge's function, keep the fields of a struct that they leave out", async () => {
  const { table, rows } = await products();
  await table.update({ id: 1 }, { shop: { city: 'Cusco' } });
  expect((await rows())[0].shop).toEqual({ city: 'Cusco', zip: '15001' });
  await table.merge([{ id: 1, shop: { zip: null } }], { whenMatched: (_, source) => source });
  expect((await rows())[0].shop).toEqual({ city: 'Cusco', zip: null });
});
