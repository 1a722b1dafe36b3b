import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readRanges } from '../../src/storage/read-ranges.js';
import { relocatingFileIO } from '../../src/storage/relocating-file-io.js';
import { expectSameBytes, MIB, noise, ranges } from './store-contract.js';

const file = noise(40 * MIB);

function recording() {
  const asked = [];
  async function read(_location, range) {
    asked.push(range);
    return file.subarray(range.offset, range.offset + range.length);
  }
  return { asked, read };
}

test('any ranges come back in the order asked', async () => {
  const range = fc.record({ offset: fc.nat(20 * MIB), length: fc.oneof(fc.nat(100), fc.nat(20 * MIB)) });
  const property = fc.asyncProperty(fc.constantFrom('/f', 's3://b/f'), fc.array(range), async (location, wanted) => {
    const results = await readRanges(recording(), location, wanted);
    expect(results).toHaveLength(wanted.length);
    for (const [index, { offset, length }] of wanted.entries()) {
      expectSameBytes(results[index], file.subarray(offset, offset + length));
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 40 });
});

test('a remote read bridges wider gaps than a local one', async () => {
  const wanted = ranges([100_000, 10], [0, 10], [20, 10], [5 * MIB, 10]);
  const [local, remote] = [recording(), recording()];
  await readRanges(relocatingFileIO(local, { from: 's3://b', to: '/copy' }), 's3://b/f', wanted);
  await readRanges(remote, 's3://b/f', wanted);
  expect(local.asked).toEqual(ranges([0, 30], [100_000, 10], [5 * MIB, 10]));
  expect(remote.asked).toEqual(ranges([0, 100_010], [5 * MIB, 10]));
});

test('a huge remote range is split', async () => {
  const io = recording();
  await readRanges(io, 's3://b/f', ranges([1, 33 * MIB]));
  expect(io.asked).toEqual(ranges([1, 16 * MIB], [16 * MIB + 1, 16 * MIB], [32 * MIB + 1, MIB]));
});

test.each(ranges([-1, 1], [0, -1], [0, Number.NaN]))('%o means a damaged file', async (range) => {
  await expect(readRanges(recording(), '/f', [range])).rejects.toMatchObject({ code: 'CORRUPT_FILE' });
});
