import { describe, expect, test } from 'vitest';
import { cellsBy } from '../../src/columns/convert/cells.js';
import { copyingRowMaker } from '../../src/columns/convert/row-copies.js';
import { claim } from '../../src/columns/vector/claims.js';

describe.each(['node', 'web'])('on %s', (side) => {
  const load = (name) => import(`../../src/platform/${side}/${name}.ts`);

  test('spilled values outlive the buffers that they came in', async () => {
    const { Spill } = await load('spill');
    const spill = new Spill((bytes) => Uint8Array.from(bytes));
    const source = Uint8Array.of(1, 2, 3, 4);
    const places = [await spill.write(source.subarray(0, 2)), await spill.write(source.subarray(2))];
    source.fill(0);
    expect([...(await spill.read(places[1]))]).toEqual([3, 4]);
    expect([...(await spill.read(places[0]))]).toEqual([1, 2]);
    await spill.close();
  });

  test('a small task runs on the calling thread, and its failure does not stop the next', async () => {
    const { runOnAnyThread } = await load('threads');
    const task = (run) => ({
      name: 'test',
      run,
      work: 1,
      largestPart: 1,
      prepare: (forWorker) => ({ input: forWorker }),
    });
    await expect(runOnAnyThread(task(() => Promise.reject(new Error('no'))))).rejects.toThrow('no');
    expect(await runOnAnyThread(task(async (forWorker) => ({ result: forWorker })))).toBe(false);
  });

  test('releasing leaves small buffers, which may be shared', async () => {
    const small = new Uint8Array(8192);
    (await load('release')).release([small]);
    expect(small.length).toBe(8192);
  });
});

test.each(['index', 'codecs', 'release', 'serve-tasks', 'spill', 'threads'])(
  'both sides of %s export the same',
  async (name) => {
    const node = await import(`../../src/platform/node/${name}.ts`);
    const web = await import(`../../src/platform/web/${name}.ts`);
    expect(Object.keys(web).sort()).toEqual(Object.keys(node).sort());
  },
);

test('a copy of a batch inherits no claim', () => {
  const batch = claim({ length: 0, columns: [] }, 'isDisposable', true);
  expect(batch.isDisposable).toBe(true);
  expect({ ...batch }.isDisposable).toBeUndefined();
  expect(structuredClone(batch).isDisposable).toBeUndefined();
});

test.each([0, 1, 8, 11])('rows of %i columns are made without generated code, whatever their names', (count) => {
  const names = ['__proto__', 'b', '1', 'constructor', '"', '', 'é', '0', 'x', 'y', 'z'].slice(0, count);
  const cells = names.map((_, column) => cellsBy((row) => ({ column, row })));
  const expected = (row) => Object.entries(Object.fromEntries(names.map((name, column) => [name, { column, row }])));
  const maker = copyingRowMaker(names);
  expect(maker.range(cells, 2, 4).map(Object.entries)).toEqual([expected(2), expected(3)]);
  expect(Object.entries(maker.single(cells)(5))).toEqual(expected(5));
  expect(Object.getPrototypeOf(maker.single(cells)(5))).toBe(Object.prototype);
});
