// Streams free their columns and pages early. Nothing that a user holds, or that a later read needs, may go with them.
import { t, Variant } from 'icecore';
import { expect, test } from 'vitest';
import { fromRows } from '../../src/columns/convert/from-values.js';
import { locatorOfRows } from '../../src/columns/convert/row-locator.js';
import { toRowPieces } from '../../src/columns/convert/to-values.js';
import { disposable } from '../../src/columns/vector/disposable.js';
import { byteSize } from '../../src/columns/vector/vector.js';
import { batchesOf } from '../../src/engine/files/data-source.js';
import { newTable } from '../support/warehouse.js';

const FIELDS = [{ id: 1, name: 'id', required: true, type: { kind: 'int' } }];
const ids = (length) => Array.from({ length }, (_, id) => ({ id }));

test('a batch is freed once it has become rows, but only if it was given away', () => {
  const kept = fromRows(ids(10_000), FIELDS, locatorOfRows('t'));
  const given = disposable(fromRows(ids(10_000), FIELDS, locatorOfRows('t')));
  expect([...toRowPieces(kept, FIELDS)].flat()).toEqual(ids(10_000));
  expect([...toRowPieces(given, FIELDS)].flat()).toEqual(ids(10_000));
  expect(byteSize(kept)).toBe(40_000);
  expect(byteSize(given)).toBe(0);
});

test('a batch that is made from row objects is given away', async () => {
  const { value } = await batchesOf(ids(10), FIELDS, 't').next();
  expect(value.isDisposable).toBe(true);
});

test.each([[[]], [['part']]])('bytes that go in and come out stay whole, partitioned by %j', async (partitionBy) => {
  const columns = { id: t.int(), part: t.int(), bytes: t.binary(), any: t.variant() };
  const properties = {
    'write.parquet.row-group-size-bytes': 200_000,
    'write.parquet.compression-codec': 'uncompressed',
  };
  const { table } = await newTable(columns, { formatVersion: 3, partitionBy, properties });
  const rowOf = (id) => ({
    id,
    part: id >> 6,
    bytes: new Uint8Array(10_000).fill(id),
    any: Variant.from(`${id}`.repeat(5000)),
  });
  const given = Array.from({ length: 128 }, (_, id) => rowOf(id));
  await table.append(given.values());

  const textOf = ({ id, bytes, any }) =>
    [id, ...[bytes, any.value].map((each) => Buffer.from(each).toString('hex'))].join();
  const expected = given.map((_, id) => textOf(rowOf(id)));
  const scanned = await table.scan().toArray();
  expect(given.map(textOf)).toEqual(expected);
  expect(scanned.sort((a, b) => a.id - b.id).map(textOf)).toEqual(expected);
});
