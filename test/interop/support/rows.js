// Compares rows from different engines, in the lossless notation (notation.py).
import assert from 'node:assert/strict';

/** Fails unless both hold the same rows, in any order; duplicates count. */
export function expectSameRows(actual, expected) {
  assert.deepEqual(sortedRows(actual), sortedRows(expected));
}

/** Rows in one spelling and one order. Takes a peer's rows, or a scan's with `timestamps: 'string'`. */
export function sortedRows(rows) {
  return sorted(rows.map(canonical));
}

function canonical(value) {
  if (typeof value === 'bigint') return Number.isSafeInteger(Number(value)) ? Number(value) : value;
  if (typeof value === 'number') return Number.isFinite(value) ? value : String(value);
  if (typeof value !== 'object' || value === null) return value;
  if (value instanceof Date) throw new TypeError("A Date does not say its type: scan with timestamps: 'string'");
  if (value instanceof Uint8Array) return Buffer.from(value).toString('hex');
  if (value instanceof Map) return canonicalMap([...value]);
  if (Array.isArray(value)) return value.map(canonical);
  if (typeof value.toJS === 'function') return canonical(value.toJS());
  if (Object.keys(value).join() === 'keys,values' && Array.isArray(value.keys) && Array.isArray(value.values)) {
    return canonicalMap(value.keys.map((key, index) => [key, value.values[index]]));
  }
  const names = Object.keys(value).sort();
  return Object.fromEntries(names.map((name) => [name, canonical(value[name])]));
}

function canonicalMap(entries) {
  const ordered = sorted(entries.map(canonical));
  return { keys: ordered.map(([key]) => key), values: ordered.map(([, value]) => value) };
}

function sorted(values) {
  const exact = (_name, item) => (typeof item === 'bigint' ? `${item}n` : Object.is(item, -0) ? '-0' : item);
  return values
    .map((value) => ({ value, key: JSON.stringify(value, exact) }))
    .sort((a, b) => (a.key < b.key ? -1 : a.key > b.key ? 1 : 0))
    .map(({ value }) => value);
}
