import fc from 'fast-check';
import { expect, test } from 'vitest';
import { bytesVectorOf, fixedVector } from '../../src/columns/vector/vector.js';
import { bloomMayContain, buildBloomFilter } from '../../src/formats/parquet/bloom-filter.js';
import { xxHash64 } from '../../src/formats/parquet/xxhash64.js';
import { bytesOf, encodeUtf8, toHex, viewOf } from '../../src/support/bytes.js';
import { CorruptFileError, ValidationError } from '../../src/support/errors.js';

const options = { maxBytes: 1 << 20, fpp: 0.01 };
const longs = (length, at) =>
  fixedVector(
    8,
    length,
    BigInt64Array.from({ length }, (_, i) => BigInt(at(i))),
  );

// From libxxhash 0.8.1.
test.each([
  [0, 'ef46db3751d8e999'],
  [1, '0249ac40cbc8f63e'],
  [3, 'fdeb97e244b841d2'],
  [4, 'aaeadf6a527330a9'],
  [7, 'c6dbf13f858c0c63'],
  [8, '53371643d043481f'],
  [15, 'c84f61d32f4b4178'],
  [31, 'c49468b49816eae4'],
  [32, '7152b70334f7adc9'],
  [33, '0e68367a764f9788'],
  [63, '300dfc6bcbdd635f'],
  [64, '4b533204363abeeb'],
  [111, 'd267b2b89cfdf934'],
])('XXH64 of %i bytes', (length, expected) => {
  const bytes = Uint8Array.from({ length: length + 1 }, (_, i) => (i - 1) * 131 + 200);
  const { high, low } = xxHash64(viewOf(bytes), 1, bytes.length);
  expect([high, low].map((half) => (half >>> 0).toString(16).padStart(8, '0')).join('')).toBe(expected);
});

test('builds the same bits as pyarrow 27', () => {
  const numbers = longs(40, (i) => i * 1000003 - 7);
  const strings = bytesVectorOf(Array.from({ length: 40 }, (_, i) => encodeUtf8('é'.repeat(i))));
  expect(toHex(buildBloomFilter(numbers, options))).toBe(
    'b9a34a1d7ba0401f526e29ca23a89cecb42bc812d0b4f061e332e68b0da871c162ac68fb059a9d560cc31773e2466187de11c33e84e27f4855b421d8ce971aac',
  );
  expect(toHex(buildBloomFilter(strings, options))).toBe(
    'b88038810300c18f8982caa814d4430510b12472ce082a06864086dc0218b0e5f2bb9ab04d9cd57056cfebdef76e34b199d0fbe7cebe59f9fa951b783e9ccff4',
  );
});

test('never misses a value, and ignores nulls', () => {
  const property = fc.property(fc.array(fc.option(fc.uint8Array({ maxLength: 80, size: 'max' }))), (values) => {
    const bitset = buildBloomFilter(bytesVectorOf(values), options);
    const present = values.filter((value) => value !== null);
    for (const value of present) expect(bloomMayContain(bitset, value)).toBe(true);
    expect(bitset).toEqual(buildBloomFilter(bytesVectorOf(present), options));
  });
  fc.assert(property, { seed: 1 });
});

test('is sized by distinct values, within the limit', () => {
  const [repeated, distinct] = [longs(10_000, (i) => i % 3), longs(10_000, (i) => i)];
  expect(buildBloomFilter(repeated, options)).toHaveLength(32);
  expect(buildBloomFilter(distinct, { ...options, maxBytes: 1000 })).toHaveLength(512);
  const bitset = buildBloomFilter(distinct, options);
  expect(bitset).toHaveLength(16_384);
  let hits = 0;
  for (let i = 1n; i <= 10_000n; i++) hits += bloomMayContain(bitset, bytesOf(BigInt64Array.of(-i)));
  expect(hits).toBeLessThan(100);
});

test('refuses a broken bitset and an impossible probability', () => {
  for (const size of [0, 33]) {
    expect(() => bloomMayContain(new Uint8Array(size), Uint8Array.of(1))).toThrow(CorruptFileError);
  }
  expect(() => buildBloomFilter(bytesVectorOf([]), { ...options, fpp: 0 })).toThrow(ValidationError);
});
