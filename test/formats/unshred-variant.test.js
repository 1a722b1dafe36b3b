import fc from 'fast-check';
import { expect, test } from 'vitest';
import {
  bytesAt,
  bytesVectorOf,
  fixedVector,
  isValid,
  listVector,
  structVector,
  validityOf,
} from '../../src/columns/vector/vector.js';
import { unshredVariant } from '../../src/formats/parquet/unshred-variant.js';
import { Dictionary, decodeDictionary } from '../../src/spec/variant/dictionary.js';
import { Variant } from '../../src/spec/variant/variant.js';
import { encodeUtf8 } from '../../src/support/bytes.js';
import { CorruptFileError } from '../../src/support/errors.js';

const NO_NAMES = Uint8Array.of(1, 0, 0);
const present = (slots) => validityOf(slots.length, (i) => slots[i] !== null);
const binary = (slots) => ({ type: { kind: 'binary' }, vector: bytesVectorOf(slots) });
const encoded = (value) => Variant.from(value).value;
const fixed = (type, data, width = data.byteLength) => ({
  type,
  vector: fixedVector(width, data.byteLength / width, data),
});

function group(columns, validity = null) {
  const fields = Object.entries(columns).map(([name, { type }], id) => ({ id, name, required: false, type }));
  const children = Object.values(columns).map(({ vector }) => vector);
  return { type: { kind: 'struct', fields }, vector: structVector(children[0].length, children, validity) };
}

function unshred(columns, validity) {
  const { vector, type } = group(columns, validity);
  const result = unshredVariant(vector, type);
  expect(result.children).toHaveLength(2);
  return Array.from({ length: result.length }, (_, i) =>
    isValid(result.validity, i) ? new Variant(...result.children.map((child) => bytesAt(child, i))).toJsonText() : null,
  );
}

test('an unshredded group is passed on without copying, in the right order', () => {
  const [value, metadata] = [binary([encoded(1), null]), binary([NO_NAMES, null])];
  const { vector, type } = group({ value, metadata }, Uint8Array.of(1));
  const result = unshredVariant(vector, type);
  expect(result.children[0]).toBe(metadata.vector);
  expect(result.children[1]).toBe(value.vector);
  expect(result.validity).toBe(vector.validity);
});

test('a missing value is a variant null, and a null row stays null', () => {
  const columns = { metadata: binary([NO_NAMES, null]), value: binary([null, null]) };
  expect(unshred(columns, Uint8Array.of(1))).toEqual(['null', null]);
});

const one = BigInt64Array.of(1n);
test.each([
  [{ kind: 'boolean' }, Uint8Array.of(0), 'false'],
  [{ kind: 'int' }, Int32Array.of(-5), '-5'],
  [{ kind: 'long' }, BigInt64Array.of(2n ** 60n), '1152921504606846976'],
  [{ kind: 'float' }, Float32Array.of(1.5), '1.5'],
  [{ kind: 'double' }, Float64Array.of(0.1), '0.1'],
  [{ kind: 'decimal', precision: 9, scale: 2 }, BigInt64Array.of(-120n, -1n), '-1.20'],
  [{ kind: 'decimal', precision: 10, scale: 1 }, BigInt64Array.of(9999999999n, 0n), '999999999.9'],
  [{ kind: 'decimal', precision: 20, scale: 0 }, BigInt64Array.of(0n, 1n), '18446744073709551616'],
  [{ kind: 'date' }, Int32Array.of(1), '"1970-01-02"'],
  [{ kind: 'time' }, one, '"00:00:00.000001"'],
  [{ kind: 'timestamp' }, one, '"1970-01-01T00:00:00.000001"'],
  [{ kind: 'timestamptz' }, one, '"1970-01-01T00:00:00.000001+00:00"'],
  [{ kind: 'timestamp_ns' }, one, '"1970-01-01T00:00:00.000000001"'],
  [{ kind: 'timestamptz_ns' }, one, '"1970-01-01T00:00:00.000000001+00:00"'],
  [{ kind: 'uuid' }, Uint8Array.from({ length: 16 }, (_, i) => i), '"00010203-0405-0607-0809-0a0b0c0d0e0f"'],
])('a value shredded as %j', (type, data, json) => {
  expect(unshred({ metadata: binary([NO_NAMES]), typed_value: fixed(type, data) })).toEqual([json]);
});

test('shredded fields win over the rest, and may be absent from the dictionary', () => {
  const { metadata, value } = Variant.from({ a: 'stale', b: 'stale', d: { a: 1 } });
  const typed_value = group({
    c: group({ typed_value: binary([Uint8Array.of(1)]) }),
    b: group({ value: binary([null]) }),
    a: group({ value: binary([encoded(null)]) }),
  });
  expect(unshred({ typed_value, metadata: binary([metadata]), value: binary([value]) })).toEqual([
    '{"a":null,"c":"AQ==","d":{"a":1}}',
  ]);
});

test('refuses groups that break the spec', () => {
  const metadata = binary([NO_NAMES]);
  const value = binary([encoded(1)]);
  for (const columns of [
    { value },
    { metadata },
    { metadata: binary([null]), value },
    { metadata, value: fixed({ kind: 'long' }, one) },
    { metadata, value, typed_value: fixed({ kind: 'long' }, one) },
    { metadata, value, typed_value: group({ a: group({ value }) }) },
    { metadata, typed_value: group({ a: value }) },
    { metadata, typed_value: group({ a: group({ value: binary([Uint8Array.of(0x14)]) }) }) },
    { metadata, typed_value: fixed({ kind: 'fixed', length: 8 }, one) },
  ]) {
    const { vector, type } = group(columns);
    expect(() => unshredVariant(vector, type)).toThrow(CorruptFileError);
  }
});

const KEYS = ['a', 'b', 'c', 'é'];
const isObject = (value) => typeof value === 'object' && value !== null && !Array.isArray(value);
const { metadata: ALL_NAMES } = Variant.from(Object.fromEntries(KEYS.map((key) => [key, 0])));

/** A plain encoder, so that every part of a row uses one dictionary. */
function encodeWithAllNames(value) {
  if (typeof value !== 'object' || value === null) return encoded(value);
  const keys = isObject(value) ? Object.keys(value).sort() : [];
  const items = (isObject(value) ? keys.map((key) => value[key]) : value).map(encodeWithAllNames);
  const offsets = [0];
  for (const item of items) offsets.push(offsets.at(-1) + item.length);
  const dictionary = new Dictionary(decodeDictionary(ALL_NAMES));
  const header = [isObject(value) ? 6 : 7, items.length, ...keys.map((key) => dictionary.idOf(key))];
  return Buffer.concat([Uint8Array.from(header), new Uint8Array(Uint16Array.from(offsets).buffer), ...items]);
}

/** The columns of values, `undefined` where missing, under a shape: 'string', `[shape]` or an object of shapes. */
function shred(values, shape) {
  const fits =
    shape === 'string' ? (value) => typeof value === 'string' : Array.isArray(shape) ? Array.isArray : isObject;
  const typed = values.map((value) => (fits(value) ? value : null));
  const rest = values.map((value) => {
    if (!fits(value)) return value;
    const others = isObject(value) ? Object.entries(value).filter(([key]) => !(key in shape)) : [];
    return others.length > 0 ? Object.fromEntries(others) : undefined;
  });
  const value = binary(rest.map((item) => (item === undefined ? null : encodeWithAllNames(item))));
  return { value, typed_value: typedColumn(typed, shape) };
}

function typedColumn(slots, shape) {
  if (shape === 'string') {
    return {
      type: { kind: 'string' },
      vector: bytesVectorOf(slots.map((text) => (text === null ? null : encodeUtf8(text)))),
    };
  }
  if (Array.isArray(shape)) {
    const { type, vector } = group(
      shred(
        slots.flatMap((list) => list ?? []),
        shape[0],
      ),
    );
    const offsets = new Int32Array(slots.length + 1);
    for (const [i, list] of slots.entries()) offsets[i + 1] = offsets[i] + (list?.length ?? 0);
    return { type: { kind: 'list', element: { type } }, vector: listVector(offsets, vector, present(slots)) };
  }
  const fields = Object.keys(shape).map((key) => [
    key,
    group(
      shred(
        slots.map((slot) => slot?.[key]),
        shape[key],
      ),
    ),
  ]);
  return group(Object.fromEntries(fields), present(slots));
}

test('any values come back from any shredding', () => {
  const tree = (leaf, size) =>
    fc.letrec((tie) => ({
      node: fc.oneof(
        { maxDepth: 3 },
        leaf,
        fc.array(tie('node'), size.array),
        fc.dictionary(fc.constantFrom(...KEYS), tie('node'), size.object),
      ),
    })).node;
  const values = tree(fc.oneof(fc.string(), fc.integer(), fc.constant(null)), {
    array: { maxLength: 3 },
    object: { maxKeys: 4 },
  });
  const shapes = tree(fc.constant('string'), {
    array: { minLength: 1, maxLength: 1 },
    object: { minKeys: 1, maxKeys: 3 },
  });
  const property = fc.property(fc.array(values), shapes, (rows, shape) => {
    const columns = { ...shred(rows, shape), metadata: binary(rows.map(() => ALL_NAMES)) };
    expect(unshred(columns)).toEqual(rows.map((row) => Variant.from(row).toJsonText()));
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
