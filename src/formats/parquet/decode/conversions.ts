// Stored values to those of the leaf's Iceberg type.

import { mapLongs, widen } from '../../../columns/convert/evolve.js';
import { halfToNumber } from '../../../columns/convert/half-float.js';
import { longVector } from '../../../columns/vector/datums.js';
import { freshKernels } from '../../../columns/vector/kernels.js';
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
import { allocate, viewOf } from '../../../support/bytes.js';
import { UnsupportedFeatureError } from '../../../support/errors.js';
import type { LeafField } from '../file-schema.js';
import { PHYSICAL } from '../metadata.js';

const JULIAN_DAY_OF_1970 = 2_440_588n;

export function convertLeaf(vector: Vector, { leaf, type }: LeafField): Vector {
  const stored = vector as FixedVector;
  const { length, validity } = vector;
  if (type.kind === 'unknown') return nullVector(type, length);
  switch (leaf.conversion) {
    case undefined:
      return vector;
    case 'decimal':
      if (leaf.physical === PHYSICAL.int32 || leaf.physical === PHYSICAL.int64)
        return decimalsOfIntegers(stored, 'signed');
      if (vector.kind === 'fixed' && vector.width <= 16) return decimalsOfIntegers(vector, 'big-endian');
      return decimalsOfBytes(vector as FixedVector | BytesVector);
    case 'uint32':
    case 'uint64': {
      if (widthOf(type) === stored.width) return vector;
      const words = int32s(stored);
      return stored.width === 8
        ? decimalsOfIntegers(stored, 'unsigned')
        : { ...longVector(length, (i) => words[i] >>> 0), validity };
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

/** Values are widened this many at a time, which stay in the processor's cache. */
const BLOCK = 8192;
/** A lane index that selects zero. */
const NO_LANE = 128;

function decimalsOfIntegers(vector: FixedVector, form: 'signed' | 'unsigned' | 'big-endian'): FixedVector {
  const { data, width, length, validity } = vector;
  const source = (byte: number) => (form === 'big-endian' ? width - 1 - byte : byte);
  const lanes = new Uint8Array(32).fill(NO_LANE);
  for (let byte = 0; byte < 16; byte++) {
    if (byte < width) lanes[byte] = source(byte);
    else if (form !== 'unsigned') lanes[16 + byte] = source(width - 1);
  }
  const [kernels, wide] = [freshKernels(), allocate(length * 16)];
  const [patterns, out] = [kernels.put(lanes), kernels.reserve(BLOCK * 16)];
  for (let start = 0, { top } = kernels; start < length; start += BLOCK, kernels.top = top) {
    const block = data.subarray(start * width, (start + BLOCK) * width);
    const from = kernels.put(block);
    kernels.run.widenIntegers(from, from + block.length, width, patterns, out);
    wide.set(kernels.bytes(out, (block.length / width) * 16), start * 16);
  }
  return fixedVector(16, length, wide, validity);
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
