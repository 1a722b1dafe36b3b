import { createHash, randomUUID } from 'node:crypto';
import { expect, test } from 'vitest';
import { readRanges } from '../../src/storage/read-ranges.js';
import { collect, mapConcurrently } from '../../src/support/concurrency.js';

export const MIB = 2 ** 20;

/** Bytes that never repeat, so that a misplaced part shows. */
export function noise(length, seed = '') {
  return new Uint8Array(createHash('shake128', { outputLength: length }).update(seed).digest());
}

export function expectSameBytes(actual, expected) {
  expect([actual.length, Buffer.compare(actual, expected)]).toEqual([expected.length, 0]);
}

export function ranges(...pairs) {
  return pairs.map(([offset, length]) => ({ offset, length }));
}

export async function listed(io, folder) {
  return (await collect(io.list(folder))).map((file) => file.location).sort();
}

/** What every writable store does. `store()` gives `{ io, root }`. */
export function storeContract(store) {
  const contract = (name, body) => test(name, () => body(store().io, `${store().root}/${randomUUID()}`));

  contract('reads back a file, its size and its ranges', async (io, folder) => {
    const bytes = noise(70_000).subarray(1000);
    await io.write(`${folder}/f`, bytes);
    expectSameBytes(await io.read(`${folder}/f`), bytes);
    expect(await io.size(`${folder}/f`)).toBe(69_000);
    const wanted = ranges([68_999, 1], [0, 1], [5, 0], [10, 60_000], [0, 69_000]);
    const together = await readRanges(io, `${folder}/f`, wanted);
    for (const [index, range] of wanted.entries()) {
      const expected = bytes.subarray(range.offset, range.offset + range.length);
      expectSameBytes(await io.read(`${folder}/f`, range), expected);
      expectSameBytes(together[index], expected);
    }
  });

  contract('stores an empty file', async (io, folder) => {
    await (await io.create(`${folder}/f`)).close();
    expect([await io.size(`${folder}/f`), (await io.read(`${folder}/f`)).length]).toEqual([0, 0]);
  });

  contract('refuses a range past the end', async (io, folder) => {
    await io.write(`${folder}/f`, noise(10));
    for (const range of ranges([5, 6], [10, 1], [50, 1], [-1, 2], [0, 2 ** 40])) {
      await expect(io.read(`${folder}/f`, range)).rejects.toMatchObject({ code: 'CORRUPT_FILE' });
    }
  });

  contract('names a missing file', async (io, folder) => {
    const missing = { code: 'NO_SUCH_FILE', message: expect.stringContaining(`${folder}/f`) };
    await expect(io.read(`${folder}/f`)).rejects.toMatchObject(missing);
    await expect(io.read(`${folder}/f`, { offset: 0, length: 1 })).rejects.toMatchObject(missing);
    await expect(io.size(`${folder}/f`)).rejects.toMatchObject(missing);
    expect(await listed(io, folder)).toEqual([]);
  });

  contract('keeps awkward names as they are', async (io, folder) => {
    const names = ['da#a=1/f', 'a%2Fb', 'a/b', 'a b', 'a+b', 'a%20b', '100%', 'é😀', 'q?x=1&y', 'a..b', "(it's)*<x>"];
    for (const name of names) await io.write(`${folder}/${name}`, noise(8, name));
    for (const name of names) expectSameBytes(await io.read(`${folder}/${name}`), noise(8, name));
    const locations = names.map((name) => `${folder}/${name}`).sort();
    expect(await listed(io, folder)).toEqual(locations);
    expect(await listed(io, `${folder}/da#a=1`)).toEqual([`${folder}/da#a=1/f`]);
    await io.delete(locations);
    expect(await listed(io, folder)).toEqual([]);
  });

  contract('lists below a folder only, with sizes and times', async (io, folder) => {
    const before = Date.now();
    for (const name of ['t/a/b/c', 't2/f']) await io.write(`${folder}/${name}`, noise(3));
    const files = await collect(io.list(`${folder}/t/`));
    expect(files).toMatchObject([{ location: `${folder}/t/a/b/c`, size: 3 }]);
    // Some stores keep whole seconds.
    expect(files[0].modifiedMs).toBeGreaterThan(before - 2000);
    expect(files[0].modifiedMs).toBeLessThan(Date.now() + 2000);
  });

  contract('deletes what is named, and minds no missing file', async (io, folder) => {
    const locations = Array.from({ length: 12 }, (_, index) => `${folder}/${index}.avro`);
    await mapConcurrently(locations, 4, (location) => io.write(location, noise(1)));
    await io.delete([...locations.slice(1), `${folder}/never`]);
    await io.delete([`${folder}/never`]);
    await io.delete([]);
    expect(await listed(io, folder)).toEqual([locations[0]]);
    await expect(io.read(locations[1])).rejects.toMatchObject({ code: 'NO_SUCH_FILE' });
  });

  contract('streams a file of several parts', async (io, folder) => {
    const bytes = noise(17 * MIB + 3);
    const file = await io.create(`${folder}/f`);
    await file.write([bytes.subarray(0, 7), bytes.subarray(7, 7), bytes.subarray(7, 3 * MIB)]);
    await file.write([bytes.subarray(3 * MIB)]);
    await file.close();
    const [whole] = await readRanges(io, `${folder}/f`, ranges([0, bytes.length]));
    expectSameBytes(whole, bytes);
  });

  contract('leaves nothing after an abort', async (io, folder) => {
    for (const size of [10, 11, 8 * MIB + 1]) {
      const file = await io.create(`${folder}/f`);
      await file.write([noise(size)]);
      if (size === 11) await file.close();
      await file.abort();
      expect(await listed(io, folder)).toEqual([]);
    }
  });
}
