import { CorruptFileError, InvalidDataError, InvalidFilterError, schema, t, ValidationError, Variant } from 'icecore';
import { expect, test } from 'vitest';
import { liftHistoryClauses } from '../../src/apps/sql/syntax/history-clauses.js';
import { tokenize } from '../../src/apps/sql/syntax/tokens.js';
import { loadCompressor, loadDecompressor } from '../../src/formats/codecs.js';
import { World } from '../faults/world.js';

const nest = (depth, core, wrap) => Array.from({ length: depth }).reduce(wrap, core);
const create = (columns) => new World().catalog.createTable('db.t', { schema: schema(columns) });

test('a type nests 99 levels deep, and far more is refused', async () => {
  const deep = (depth) => ({ x: nest(depth, t.int(), (inner) => t.list(inner)) });
  const table = await create(deep(99));
  const row = { x: nest(99, 7, (inner) => [inner]) };
  await table.append([row]);
  expect(await table.scan().toArray()).toEqual([row]);
  await expect(async () => create(deep(20_000))).rejects.toThrow(ValidationError);
});

test('a filter nests 200 levels deep, and more is refused', async () => {
  const table = await create({ id: t.int() });
  await table.append([{ id: 1 }]);
  const count = async (depth) => table.scan({ rowFilter: `${'('.repeat(depth)}id = 1${')'.repeat(depth)}` }).count();
  expect(await count(200)).toBe(1);
  for (const depth of [201, 100_000]) await expect(count(depth)).rejects.toThrow(InvalidFilterError);
});

test('a variant nests 1000 levels deep, and far more is refused', () => {
  const deep = (depth) => nest(depth, 1, (inner) => [inner]);
  expect(Variant.from(deep(1000)).toJsonText()).toHaveLength(2001);
  expect(() => Variant.from(deep(100_000))).toThrow(InvalidDataError);
});

test('a run of INTERVAL keywords is no point in history', () => {
  expect(liftHistoryClauses(tokenize(`t TIMESTAMP AS OF ${'INTERVAL '.repeat(30_000)}`)).clauses.size).toBe(0);
});

test('a block that claims a vast size is refused, and leaves the codec sound', async () => {
  const zstd = await loadDecompressor('zstd');
  const sound = (await loadCompressor('zstd')).compress(new Uint8Array(100_000).fill(1));
  // One run of 100,000 bytes, in a frame that states 4 GB.
  const frame = Uint8Array.of(0x28, 0xb5, 0x2f, 0xfd, 0xa0, 0, 0, 0, 0xf0, 0x03, 0x35, 0x0c, 0xff);
  for (const size of [undefined, 100_000, 2 ** 30])
    expect(() => zstd.decompress(frame, size)).toThrow(CorruptFileError);
  expect(Buffer.compare(zstd.decompress(sound, 100_000), Buffer.alloc(100_000, 1))).toBe(0);
});
