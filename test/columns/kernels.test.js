import { expect, test } from 'vitest';
import { compactBatch } from '../../src/columns/compute/compact.js';
import { entriesOf, numberDistinct } from '../../src/columns/compute/distinct.js';
import { KeyTable, passingRows } from '../../src/columns/compute/key-table.js';
import { equalityKeys } from '../../src/columns/compute/keys.js';
import { scatter } from '../../src/columns/compute/scatter.js';
import { sortedIndices } from '../../src/columns/compute/sort.js';
import { fromValues } from '../../src/columns/convert/from-values.js';
import { locatorOfRows } from '../../src/columns/convert/row-locator.js';
import { toRowPieces, toValues } from '../../src/columns/convert/to-values.js';
import { freshKernels } from '../../src/columns/vector/kernels.js';
import { concat, slice, take } from '../../src/columns/vector/select.js';
import { bytesVectorOf, isValid, validityOf } from '../../src/columns/vector/vector.js';
import { evaluate } from '../../src/engine/expressions/evaluate.js';
import { offsetsOf, slotsOf, spread } from '../../src/formats/parquet/decode/levels.js';
import { PageBytes } from '../../src/formats/parquet/decode/page-bytes.js';
import { writeHybrid } from '../../src/formats/parquet/encode/bit-packing.js';
import { ByteWriter } from '../../src/support/byte-writer.js';
import { seeded } from '../support/random.js';

const random = seeded(7);
const COLUMNS = [
  [{ kind: 'boolean' }, () => random.chance(0.5)],
  [{ kind: 'double' }, () => random.int(1e9) / 7],
  [{ kind: 'fixed', length: 19 }, () => Uint8Array.from(random.array(19, () => random.int(256)))],
  [{ kind: 'string' }, () => String(random.int(1e6)).repeat(random.int(4) ** 3)],
];
const vectorOf = (type, values) => fromValues(values, { id: 1, name: 'x', required: false, type }, locatorOfRows('t'));
const hybrid = (kernels, bytes, ...rest) => new PageBytes(kernels, kernels.put(bytes), bytes.length).hybrid(...rest);
const valuesOf = (make) => random.array(3000, () => (random.chance(0.1) ? null : make()));

test.each(COLUMNS)('taking few or many rows of %j is indexing', (type, make) => {
  const values = valuesOf(make);
  for (const count of [10, 4000]) {
    const indices = Int32Array.from(random.array(count, () => random.int(values.length)));
    expect(toValues(take(vectorOf(type, values), indices), type)).toEqual(
      Array.from(indices, (index) => values[index]),
    );
  }
});

test.each(COLUMNS)('compacting %j is filtering', (type, make) => {
  const values = valuesOf(make);
  for (const share of [0.99, 0.5]) {
    const mask = Uint8Array.from(values, () => Number(random.chance(share)));
    const { columns } = compactBatch({ length: values.length, columns: [vectorOf(type, values)] }, mask);
    expect(toValues(columns[0], type)).toEqual(values.filter((_, index) => mask[index]));
  }
});

test('packed runs of every width are read bit for bit, and a short or too large one is refused', () => {
  for (let width = 0; width <= 32; width++) {
    const values = random.array(40, () => random.int(2 ** width));
    const packed = values.reduceRight((bits, value) => (bits << BigInt(width)) | BigInt(value), 0n);
    const bytes = Uint8Array.of(
      11,
      ...random.array(5 * width, (index) => Number((packed >> BigInt(index * 8)) & 255n)),
    );
    const kernels = freshKernels();
    expect(Array.from(kernels.words(hybrid(kernels, bytes, width, 37, 2 ** 32), 37), (value) => value >>> 0)).toEqual(
      values.slice(0, 37),
    );
    expect(() => hybrid(kernels, bytes, width, 41, 2 ** 32)).toThrow(/ends too early/);
    expect(() => hybrid(kernels, bytes, width, 40, Math.max(...values) - 1)).toThrow(/cannot have/);
  }
});

test.each([1, 3, 8, 13, 24])('runs and packed values of %i bits survive being written', (width) => {
  const runs = random.array(200, () => Array(random.pick([1, 1, 3, 9, 50])).fill(random.int(2 ** width)));
  const [values, writer, kernels] = [Int32Array.from(runs.flat()), new ByteWriter(), freshKernels()];
  writeHybrid(writer, kernels, kernels.put(values), values.length, width);
  expect(kernels.words(hybrid(kernels, writer.finish(), width, values.length, 2 ** width), values.length)).toEqual(
    values,
  );
});

test('the key table numbers keys as a Map does, and the radix sort orders them as Buffer.compare does', () => {
  const keys = random.array(20_000, () => Buffer.from(random.array(random.int(11), () => random.pick([0, 1, 255]))));
  const [table, ids] = [new KeyTable(), new Map()];
  for (const key of keys.slice(0, 10_000)) if (!ids.has(key.join())) ids.set(key.join(), ids.size);
  const expected = keys.map((key) => ids.get(key.join()) ?? -1);
  expect([...table.add(bytesVectorOf(keys.slice(0, 10_000)))]).toEqual(expected.slice(0, 10_000));
  expect([...table.find(bytesVectorOf(keys))]).toEqual(expected);
  const marks = new Uint8Array(keys.length).fill(1);
  table.markKnown(bytesVectorOf(keys), marks, 7);
  expect([...marks]).toEqual(expected.map((id) => (id < 0 ? 1 : 7)));
  expect([...sortedIndices(bytesVectorOf(keys))]).toEqual(
    [...keys.keys()].sort((a, b) => Buffer.compare(keys[a], keys[b])),
  );
});

test('a sieve passes every key of its table, and few others', () => {
  const keys = bytesVectorOf(random.array(30_000, (row) => Buffer.from(`${row}`.repeat(1 + (row % 4)))));
  const known = [...new Set([0, 4095, 4096, 29_999, ...random.array(500, () => random.int(30_000))])];
  const table = new KeyTable();
  table.add(take(keys, Int32Array.from(known)));
  const rows = [...passingRows(keys, table.sieve, 30_000)];
  expect(rows).toEqual([...new Set([...rows, ...known])].sort((a, b) => a - b));
  expect(rows.length - known.length).toBeLessThan(30_000 / 32);
  expect(passingRows(keys, table.sieve, rows.length)).toHaveLength(rows.length);
  expect(passingRows(keys, table.sieve, rows.length - 1)).toBeUndefined();
});

test('slots and list offsets follow from levels as the format defines them', () => {
  const list = { slotLevel: 1, definitionLevel: 2, repetitionLevel: 1 };
  const [definitions, repetitions] = [4, 3].map((below) =>
    Uint8Array.from(random.array(1001, () => random.int(below))),
  );
  const levels = { entries: 1001, definitions, repetitions };
  const starts = [...definitions.keys()].filter((i) => definitions[i] >= 1 && repetitions[i] <= 1);
  const elementsBefore = (end) => definitions.subarray(0, end).filter((level) => level > 2).length;
  const { length, validity } = slotsOf(list, levels);
  expect(random.array(length, (slot) => isValid(validity, slot))).toEqual(starts.map((i) => definitions[i] >= 2));
  expect([...offsetsOf(list, length, levels)]).toEqual([...starts, 1001].map(elementsBefore));
});

test.each([1, 4, 12, 16, 19])('values of %i bytes are spread to their slots', (width) => {
  const slots = random.array(333, () => (random.chance(0.4) ? null : random.array(width, () => random.int(256))));
  const [data, present] = [new Uint8Array(333 * width), slots.filter(Boolean)];
  data.set(present.flat());
  spread(
    data,
    width,
    present.length,
    validityOf(333, (slot) => slots[slot]),
  );
  expect(slots.map((value, slot) => value && [...data.subarray(slot * width, (slot + 1) * width)])).toEqual(slots);
});

const codes = (width) => random.array(3001, () => String(random.int(1e9)).padEnd(width).slice(0, width));

test.each([
  ...COLUMNS.map(([type, make]) => [type, valuesOf(make)]),
  ...[0, 1, 4, 13, 16, 17].map((width) => [{ kind: 'string' }, codes(width)]),
  [{ kind: 'string' }, ['a', ...codes(2), 'abc']],
  [{ kind: 'string' }, ['abc', ...codes(2), 'a']],
])('scattering %j is filtering by group', (type, values) => {
  const groups = Int32Array.from(values, () => random.pick([0, 0, 1, 3, 4]));
  const parts = scatter({ length: values.length, columns: [vectorOf(type, values)] }, groups, 5);
  expect(parts.map(({ columns }) => Array.from(toValues(columns[0], type)))).toEqual(
    random.array(5, (group) => values.filter((_, row) => groups[row] === group)),
  );
});

test('slices of strings are joined as their values are', () => {
  const [type, make] = COLUMNS[3];
  const values = random.array(20_000, make);
  const vector = vectorOf(type, values);
  const ranges = [0, 1, 510, 511, 4095, 4096, 9001].map((length) => [length + 3, 2 * length + 3]);
  expect(toValues(concat(ranges.map((range) => slice(vector, ...range))), type)).toEqual(
    ranges.flatMap((range) => values.slice(...range)),
  );
});

test('distinct values are numbered as first seen, also where they are all the same or come round in turn', () => {
  const same = (value) => random.array(2001, () => value);
  for (const [kind, values] of [
    ['string', same('S01')],
    ['string', same('')],
    ['string', [...same('S01'), 'S02']],
    ['string', ['a', 'aaa', ...same('aa')]],
    ['double', same(1.5)],
    ['double', [0, ...same(1.5)]],
    ['double', random.array(1100, (row) => row)],
    ['double', random.array(9000, (row) => row % 2500)],
    ['string', random.array(9000, (row) => `device ${row % 2500}`)],
  ]) {
    const kernels = freshKernels();
    const placed = kernels.place(vectorOf({ kind }, values));
    const distinct = numberDistinct(kernels, placed, 2 ** 20);
    const entries = [...new Set(values)];
    expect([...kernels.words(distinct.indices, values.length)]).toEqual(values.map((value) => entries.indexOf(value)));
    expect(Array.from(toValues(entriesOf(kernels, placed, distinct), { kind }))).toEqual(entries);
  }
});

test('repeated keys get the ids that any keys get', () => {
  const [repeated, plain] = [new KeyTable(), new KeyTable()];
  for (const kinds of [1, 50, 3000, 1e9, 70]) {
    const keys = bytesVectorOf(random.array(9000, () => Buffer.from(`key ${random.int(kinds)}`)));
    expect(repeated.addRepeated(keys)).toEqual(plain.add(keys));
  }
});

test('byte arrays stand to a literal as Buffer.compare says', () => {
  const make = () => Buffer.from(random.array(random.int(36), () => (random.chance(0.97) ? 7 : random.pick([0, 255]))));
  const [type, values] = [{ kind: 'binary' }, random.array(40_000, make)];
  const batch = { length: values.length, columns: [bytesVectorOf(values)] };
  for (const literal of [0, 3, 16, 33].map((length) => Buffer.alloc(length, 7))) {
    const starts = (value) => value.subarray(0, literal.length).equals(literal);
    const plainly = {
      lt: (value) => value.compare(literal) < 0,
      eq: (value) => value.equals(literal),
      'starts-with': starts,
      'not-starts-with': (value) => !starts(value),
    };
    for (const [op, passes] of Object.entries(plainly)) {
      const mask = evaluate({ op, fieldId: 1, type, values: [literal] }, batch, [{ id: 1, type }]);
      expect(mask.join('')).toBe(values.map((value) => Number(passes(value))).join(''));
    }
  }
});

test('rows that share strings and doubles have the values that were stored', () => {
  const doubles = [0, -0, Number.NaN, ...random.array(3000, () => random.int(1e9) / 7)];
  const makers = [
    [{ kind: 'double' }, () => random.pick(doubles)],
    [{ kind: 'string' }, () => random.pick(['', 'a', 'é', 'a longer text that repeats'])],
    [{ kind: 'string' }, () => `distinct ${random.int(1e9)}`],
  ];
  const fields = makers.map(([type], id) => ({ id, name: `c${id}`, type }));
  const rows = random.array(20_000, () =>
    Object.fromEntries(makers.map(([, make], id) => [`c${id}`, random.chance(0.01) ? null : make()])),
  );
  const columns = fields.map(({ name, type }) =>
    vectorOf(
      type,
      rows.map((row) => row[name]),
    ),
  );
  expect([...toRowPieces({ length: rows.length, columns }, fields)].flat()).toEqual(rows);
});

test.each([
  [{ kind: 'boolean' }, [true, false]],
  [{ kind: 'long' }, [0n, -1n, 2n ** 40n]],
  [{ kind: 'fixed', length: 1 }, [Uint8Array.of(0), Uint8Array.of(255)]],
  [{ kind: 'string' }, ['', 'a']],
])('keys of %j are equal where the values are, whether or not their batch has a null', (type, values) => {
  const keysOf = (some) => equalityKeys([{ vector: vectorOf(type, some), type }]);
  const table = new KeyTable();
  const numbers = [...values.keys()];
  expect([...table.add(keysOf(values))]).toEqual(numbers);
  expect([...table.add(keysOf([null, ...values, null]))]).toEqual([values.length, ...numbers, values.length]);
});
