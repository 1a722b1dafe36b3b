// The one key encoder: rows to byte strings that are equal when the rows are, and sort as the rows do.
import { type IcebergType, isFloatingPoint } from '../../spec/types.js';
import { allocate, copyRange, NO_BYTES, viewOf } from '../../support/bytes.js';
import { elementOf, VARIANT_PARTS } from '../vector/layout.js';
import { concat, indicesBy, take } from '../vector/select.js';
import {
  type BytesVector,
  bytesVector,
  bytesVectorOf,
  checkedOffset,
  evenOffsets,
  type FixedVector,
  fixedVector,
  floats,
  isValid,
  type ListVector,
  type StructVector,
  type Vector,
} from '../vector/vector.js';

export interface KeyColumn {
  readonly vector: Vector;
  readonly type: IcebergType;
  readonly descending?: boolean;
  readonly nullsLast?: boolean;
}

/** `same` tells `-0` from `0`, as is needed to see that a value changed; `equal` is the equality of keys and filters. */
export type Sameness = 'same' | 'equal';

const [NULL_FIRST, PRESENT, NULL_LAST] = [0, 1, 2];

/** Needs at least one column. Null equals null, and NaN equals NaN and sorts last. */
export function encodeKeys(columns: readonly KeyColumn[], sameness: Sameness = 'equal'): BytesVector {
  return joinKeys(columns.map((column) => encodeColumn(column, sameness)));
}

/**
 * Keys that are only ever tested for equality. A lone column of strings, or of one width unless it holds floats, is its
 * own keys, with null spelled as none of its values is.
 */
export function equalityKeys(columns: readonly KeyColumn[], sameness: Sameness = 'equal'): BytesVector {
  const [{ vector, type }] = columns;
  const isFixed = vector.kind === 'fixed' && vector.width > 0 && !isFloatingPoint(type);
  if (columns.length > 1 || !(isFixed || type.kind === 'string')) return encodeKeys(columns, sameness);
  const { length, validity, data } = vector as FixedVector | BytesVector;
  const keys = bytesVector(isFixed ? evenOffsets(length, vector.width) : (vector as BytesVector).offsets, data);
  if (validity === null) return keys;
  const indices = indicesBy(length, (i) => (isValid(validity, i) ? i : length));
  return take(concat([keys, bytesVectorOf([isFixed ? NO_BYTES : Uint8Array.of(0xff)])]), indices) as BytesVector;
}

/** Equality keys of a flat vector, for a caller that sees to the nulls by itself. */
export function valueKeys(vector: FixedVector | BytesVector, type: IcebergType): BytesVector {
  return vector.kind === 'bytes' ? vector : equalityKeys([{ vector: { ...vector, validity: null }, type }]);
}

/** Each row's keys, end to end. */
export function joinKeys(parts: readonly BytesVector[]): BytesVector {
  if (parts.length === 1) return parts[0];
  const offsets = new Int32Array(parts[0].length + 1);
  const data = allocate(checkedOffset(parts.reduce((sum, part) => sum + part.data.length, 0)));
  for (const part of parts) for (let i = 0; i < offsets.length; i++) offsets[i] += part.offsets[i];
  const [cursors, to] = [offsets.slice(), viewOf(data)];
  for (const { offsets: starts, data: bytes, length } of parts) {
    const from = viewOf(bytes);
    for (let i = 0; i < length; i++) {
      copyRange(from, starts[i], starts[i + 1] - starts[i], to, cursors[i]);
      cursors[i] += starts[i + 1] - starts[i];
    }
  }
  return bytesVector(offsets, data);
}

/** Every key is a marker and then, unless the slot is null, the value. No key is a prefix of another. */
function encodeColumn({ vector, type, descending, nullsLast }: KeyColumn, sameness: Sameness): BytesVector {
  let keys: BytesVector;
  if (vector.kind === 'fixed') keys = fixedKeys(isFloatingPoint(type) ? canonical(vector, sameness) : vector, type);
  else if (vector.kind === 'bytes') keys = bytesKeys(vector);
  else keys = nestedKeys(vector, type, sameness);
  const { offsets, data } = keys;
  if (descending) for (let at = 0; at < data.length; at++) data[at] = ~data[at];
  const nullMarker = nullsLast ? NULL_LAST : NULL_FIRST;
  for (let i = 0; i < vector.length; i++) data[offsets[i]] = isValid(vector.validity, i) ? PRESENT : nullMarker;
  return keys;
}

function emptyKeys({ length, validity }: Vector, sizeAt: (index: number) => number): BytesVector {
  const offsets = new Int32Array(length + 1);
  let total = 0;
  for (let i = 0; i < length; i++) {
    total += isValid(validity, i) ? 1 + sizeAt(i) : 1;
    offsets[i + 1] = total;
  }
  return bytesVector(offsets, new Uint8Array(checkedOffset(total)));
}

function canonical(vector: FixedVector, sameness: Sameness): FixedVector {
  const values = floats(vector).slice();
  const words = new Int32Array(values.buffer);
  for (let i = 0; i < values.length; i++) {
    if (Number.isNaN(values[i])) words.set(vector.width === 4 ? [0x7fc00000] : [0, 0x7ff80000], (i * vector.width) / 4);
    else if (values[i] === 0 && sameness === 'equal') values[i] = 0;
  }
  return fixedVector(vector.width, vector.length, values, vector.validity);
}

/** Numbers turn big-endian with the sign bit flipped; a negative float has all of its bits flipped. */
function fixedKeys(vector: FixedVector, type: IcebergType): BytesVector {
  const { width, length, validity } = vector;
  const keys = emptyKeys(vector, () => width);
  const [from, to, { offsets }] = [viewOf(vector.data), viewOf(keys.data), keys];
  const isNumber = width >= 4 && type.kind !== 'uuid' && type.kind !== 'fixed';
  const isFloat = isFloatingPoint(type);
  for (let i = 0; i < length; i++) {
    if (!isValid(validity, i)) continue;
    const at = offsets[i] + 1;
    if (!isNumber) {
      copyRange(from, i * width, width, to, at);
      continue;
    }
    const top = (i + 1) * width - 4;
    const high = from.getInt32(top, true);
    const flip = isFloat ? high >> 31 : 0;
    to.setInt32(at, high ^ (flip | 0x80000000));
    for (let word = 4; word < width; word += 4) to.setInt32(at + word, from.getInt32(top - word, true) ^ flip);
  }
  return keys;
}

/** Bytes end with 0; a 0 or 1 among them is written as 1 and then itself plus one. */
function bytesKeys(vector: BytesVector): BytesVector {
  const { offsets, data, length, validity } = vector;
  const isPlain = !data.includes(0) && !data.includes(1);
  const keys = emptyKeys(vector, (i) => {
    let size = offsets[i + 1] - offsets[i] + 1;
    for (let at = offsets[i]; !isPlain && at < offsets[i + 1]; at++) if (data[at] < 2) size++;
    return size;
  });
  const [from, to] = [viewOf(data), viewOf(keys.data)];
  for (let i = 0; i < length; i++) {
    if (!isValid(validity, i)) continue;
    let cursor = keys.offsets[i] + 1;
    if (isPlain) copyRange(from, offsets[i], offsets[i + 1] - offsets[i], to, cursor);
    for (let at = offsets[i]; !isPlain && at < offsets[i + 1]; at++) {
      if (data[at] < 2) keys.data[cursor++] = 1;
      keys.data[cursor++] = data[at] < 2 ? data[at] + 1 : data[at];
    }
  }
  return keys;
}

/** A struct is its fields' keys. A list is its elements' keys, each after a 1, and then a 0. */
function nestedKeys(vector: StructVector | ListVector, type: IcebergType, sameness: Sameness): BytesVector {
  let columns: KeyColumn[];
  if (vector.kind === 'list')
    columns = [{ vector: vector.elements, type: elementOf(type as IcebergType & { kind: 'list' }).type }];
  else {
    const { fields } = type.kind === 'struct' ? type : VARIANT_PARTS;
    columns = fields.map((field, index) => ({ vector: vector.children[index], type: field.type }));
  }
  const inner = encodeKeys(columns, sameness);
  const firstOf = (i: number) => (vector.kind === 'list' ? vector.offsets[i] : i);
  const keys = emptyKeys(
    vector,
    (i) => inner.offsets[firstOf(i + 1)] - inner.offsets[firstOf(i)] + firstOf(i + 1) - firstOf(i) + 1,
  );
  const [from, to] = [viewOf(inner.data), viewOf(keys.data)];
  for (let i = 0; i < vector.length; i++) {
    if (!isValid(vector.validity, i)) continue;
    for (let item = firstOf(i), cursor = keys.offsets[i] + 1; item < firstOf(i + 1); item++) {
      const size = inner.offsets[item + 1] - inner.offsets[item];
      keys.data[cursor] = 1;
      copyRange(from, inner.offsets[item], size, to, cursor + 1);
      cursor += size + 1;
    }
  }
  return keys;
}
