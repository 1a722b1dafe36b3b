// Stored values to those of the leaf's Iceberg type.

import { mapLongs, widen } from '../../../columns/convert/evolve.js';
import { halfToNumber } from '../../../columns/convert/half-float.js';
import { longVector } from '../../../columns/vector/datums.js';
import { nullVector, widthOf } from '../../../columns/vector/layout.js';
import {
  type BytesVector,
  type FixedVector,
  fixedVector,
  int32s,
  type Vector,
} from '../../../columns/vector/vector.js';
import { floorDivide, NANOS_PER_DAY } from '../../../spec/temporal.js';
import { fractionDigits } from '../../../spec/types.js';
import { viewOf } from '../../../support/bytes.js';
import { UnsupportedFeatureError } from '../../../support/errors.js';
import type { LeafField } from '../file-schema.js';
import { PHYSICAL } from '../metadata.js';

const JULIAN_DAY_OF_1970 = 2_440_588n;

export function convertLeaf(vector: Vector, field: LeafField): Vector {
  const { leaf, type } = field;
  const stored = vector as FixedVector;
  const { length, validity } = vector;
  if (type.kind === 'unknown') return nullVector(type, length);
  switch (leaf.conversion) {
    case undefined:
      return vector;
    case 'decimal':
      return integerFormOf(field) ? vector : decimalsOfBytes(vector as FixedVector | BytesVector);
    case 'uint32':
    case 'uint64': {
      if (widthOf(type) === stored.width) return vector;
      const words = int32s(stored);
      return { ...longVector(length, (i) => words[i] >>> 0), validity };
    }
    case 'millis':
      return mapLongs(stored.width === 4 ? widen(stored) : stored, (millis) => millis * 1000n);
    case 'time-nanos':
      return mapLongs(stored, (nanos) => nanos / 1000n);
    case 'float16': {
      const view = viewOf(stored.data);
      return fixedVector(
        4,
        length,
        Float32Array.from({ length }, (_, i) => halfToNumber(view.getUint16(i * 2, true))),
        validity,
      );
    }
    case 'int96': {
      const view = viewOf(stored.data);
      const values = BigInt64Array.from({ length }, (_, i) => {
        const nanos =
          (BigInt(view.getInt32(i * 12 + 8, true)) - JULIAN_DAY_OF_1970) * NANOS_PER_DAY +
          view.getBigInt64(i * 12, true);
        return fractionDigits(type) === 9 ? nanos : floorDivide(nanos, 1000n);
      });
      return fixedVector(8, length, values, validity);
    }
  }
}

/** How the integers are stored, of a leaf that is read as decimals of 16 bytes. They are widened page by page. */
function integerFormOf({ leaf, type }: LeafField): 'signed' | 'unsigned' | 'big-endian' | undefined {
  if (leaf.conversion === 'uint64' && type.kind === 'decimal') return 'unsigned';
  if (leaf.conversion !== 'decimal' || (leaf.width ?? 17) > 16) return undefined;
  return leaf.physical === PHYSICAL.int32 || leaf.physical === PHYSICAL.int64 ? 'signed' : 'big-endian';
}

/** A lane index that selects zero. */
const NO_LANE = 128;

/** The patterns by which `widenIntegers` makes decimals of such a leaf's values. */
export function decimalLanesOf(field: LeafField): Uint8Array | undefined {
  const [form, width] = [integerFormOf(field), field.leaf.width as number];
  if (!form) return undefined;
  const source = (byte: number) => (form === 'big-endian' ? width - 1 - byte : byte);
  const lanes = new Uint8Array(32).fill(NO_LANE);
  for (let byte = 0; byte < 16; byte++) {
    if (byte < width) lanes[byte] = source(byte);
    else if (form !== 'unsigned') lanes[16 + byte] = source(width - 1);
  }
  return lanes;
}

function decimalsOfBytes(vector: FixedVector | BytesVector): FixedVector {
  const { data, length } = vector;
  const to = new Uint8Array(length * 16);
  const startOf = (i: number) => (vector.kind === 'fixed' ? i * vector.width : vector.offsets[i]);
  for (let i = 0; i < length; i++) {
    const [start, end] = [startOf(i), startOf(i + 1)];
    const first = Math.max(start, end - 16);
    const sign = end > start && data[first] >= 128 ? 255 : 0;
    for (let at = start; at < first; at++) {
      if (data[at] !== sign) throw new UnsupportedFeatureError('a decimal has more than 38 digits');
    }
    for (let byte = 0; byte < 16; byte++) to[i * 16 + byte] = end - 1 - byte >= first ? data[end - 1 - byte] : sign;
  }
  return fixedVector(16, length, to, vector.validity);
}
