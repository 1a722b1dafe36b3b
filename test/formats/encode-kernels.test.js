import { expect, test } from 'vitest';
import { entriesOf } from '../../src/columns/compute/distinct.js';
import { datumAt, vectorOfDatums } from '../../src/columns/vector/datums.js';
import { freshKernels } from '../../src/columns/vector/kernels.js';
import { writeHybrid } from '../../src/formats/parquet/encode/bit-packing.js';
import { buildDictionary } from '../../src/formats/parquet/encode/dictionary.js';
import { extremesFinder } from '../../src/formats/parquet/encode/extremes.js';
import { writePlain } from '../../src/formats/parquet/encode/plain.js';
import { PHYSICAL } from '../../src/formats/parquet/metadata.js';
import { ByteReader } from '../../src/support/byte-reader.js';
import { ByteWriter } from '../../src/support/byte-writer.js';
import { seeded } from '../support/random.js';

const random = seeded(11);
const bytesOf = (length) => Uint8Array.from(random.array(length, () => random.pick([0, 0, 0, 1, 127, 128, 255])));
const float = () => (random.chance(0.02) ? random.pick([Number.NaN, -Infinity, Infinity]) : random.int(2e5) / 4 - 2e4);
const COLUMNS = [
  [{ kind: 'int' }, PHYSICAL.int32, () => random.int(2 ** 32) - 2 ** 31],
  [{ kind: 'long' }, PHYSICAL.int64, () => (BigInt(random.int(200) - 100) << 56n) + BigInt(random.int(2 ** 32))],
  [{ kind: 'float' }, PHYSICAL.float, float],
  [{ kind: 'double' }, PHYSICAL.double, float],
  [{ kind: 'binary' }, PHYSICAL.byteArray, () => bytesOf(random.int(40))],
  [{ kind: 'fixed', length: 3 }, PHYSICAL.fixedLenByteArray, () => bytesOf(3)],
  [{ kind: 'fixed', length: 8 }, PHYSICAL.fixedLenByteArray, () => bytesOf(8)],
  [{ kind: 'uuid' }, PHYSICAL.fixedLenByteArray, () => bytesOf(16)],
];

/** Enough distinct values that the dictionary's table must grow. */
function column(type, make) {
  const pool = random.array(12_000, make);
  const values = random.array(40_000, () => random.pick(pool));
  const [kernels, vector] = [freshKernels(), vectorOfDatums(type, values)];
  return { values, vector, kernels, placed: kernels.place(vector) };
}

test.each(COLUMNS)('a dictionary of %j numbers values as a Map does', (type, _, make) => {
  const { values, kernels, placed } = column(type, make);
  const ids = new Map();
  for (const value of values) if (!ids.has(String(value))) ids.set(String(value), ids.size);
  const dictionary = buildDictionary(kernels, placed, 2 ** 20);
  const entries = entriesOf(kernels, placed, dictionary);
  expect(random.array(entries.length, (id) => String(datumAt(entries, type, id)))).toEqual([...ids.keys()]);
  expect([...kernels.words(dictionary.indices, values.length)]).toEqual(values.map((value) => ids.get(String(value))));
  expect(buildDictionary(kernels, placed, 100)).toBeUndefined();
});

test.each(COLUMNS)('the extremes of %j are the ends of a sort', (type, physical, make) => {
  const { values, vector, kernels, placed } = column(type, make);
  const compare = (a, b) => (a instanceof Uint8Array ? Buffer.compare(a, b) : a < b ? -1 : Number(a > b));
  for (const dictionary of [undefined, buildDictionary(kernels, placed, 2 ** 20)]) {
    const find = extremesFinder(kernels, vector, placed, { type, leaf: { physical, width: vector.width } }, dictionary);
    for (const length of [...random.array(200, () => 1 + random.int(5)), 300, 15_000]) {
      const start = random.int(values.length - length);
      const sorted = values.slice(start, start + length).filter((value) => !Number.isNaN(value));
      sorted.sort(compare);
      const { least, greatest, nans } = find(start, start + length);
      expect([values[least], values[greatest], nans]).toEqual([sorted[0], sorted.at(-1), length - sorted.length]);
    }
  }
});

test('plain byte arrays each follow their length', () => {
  const { values, kernels, placed } = column({ kind: 'binary' }, () => bytesOf(random.int(40)));
  const writer = new ByteWriter();
  writePlain(writer, kernels, placed, 5, 500, PHYSICAL.byteArray);
  expect([...writer.finish()]).toEqual(values.slice(5, 500).flatMap((value) => [value.length, 0, 0, 0, ...value]));
});

function plainlyDecoded(bytes, width) {
  const [reader, values] = [new ByteReader(bytes), []];
  while (reader.remaining > 0) {
    const header = reader.varint();
    const isPacked = header % 2 === 1;
    const run = reader.raw(isPacked ? (header >> 1) * width : Math.ceil(width / 8));
    const bits = run.reduceRight((all, byte) => (all << 8n) | BigInt(byte), 0n);
    for (let i = 0; i < (header >> 1) * (isPacked ? 8 : 1); i++)
      values.push(Number(BigInt.asUintN(width, isPacked ? bits >> BigInt(i * width) : bits)));
  }
  return values;
}

test('hybrid runs of every width and length decode bit by bit, and are padded with zeros', () => {
  for (let width = 1; width <= 24; width++) {
    const runs = random.array(60, () => Array(random.pick([1, 1, 1, 3, 9, 50])).fill(random.int(2 ** width)));
    const values = [...runs.flat(), ...random.array(20, () => random.int(2 ** width))];
    for (let count = values.length - 9; count <= values.length; count++) {
      const [kernels, writer] = [freshKernels(), new ByteWriter()];
      kernels.bytes(0, 2 ** 16).fill(255);
      writeHybrid(writer, kernels, kernels.put(Int32Array.from(values)), count, width);
      const decoded = plainlyDecoded(writer.finish(), width);
      expect(decoded.slice(0, count)).toEqual(values.slice(0, count));
      expect(decoded.slice(count).join('')).toMatch(/^0{0,7}$/);
    }
  }
});
