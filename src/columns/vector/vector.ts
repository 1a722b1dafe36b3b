import { allocate, bytesOf, NO_BYTES } from '../../support/bytes.js';
import { UnsupportedFeatureError } from '../../support/errors.js';

/**
 * A column in Arrow's memory layout, as plain data that a worker can transfer. It does not know its Iceberg type.
 * Vectors are immutable. Offsets start at 0 and end at the length of their data, and `data` is aligned to its width.
 * A null slot of a fixed vector or a struct holds any value; a null list is empty.
 */
export type Vector = FixedVector | BytesVector | StructVector | ListVector;

interface Slots {
  readonly length: number;
  /** One bit per slot, set where there is a value; `null` when every slot has one. */
  readonly validity: Uint8Array | null;
  /** What the column was stored with. Set only by `claim`. */
  readonly dictionary?: Dictionary;
}

export interface Dictionary {
  readonly entries: Vector;
  /** For each slot of the column, the 32-bit index of its entry, or null. */
  readonly indices: FixedVector;
}

/**
 * Little-endian values of one width: 1 for booleans (a byte each), 4 or 8 for numbers and times, 16 for decimals,
 * and 0 for `unknown`. UUIDs and `fixed` hold their bytes as they are.
 */
export interface FixedVector extends Slots {
  readonly kind: 'fixed';
  readonly width: number;
  readonly data: Uint8Array;
}

/** Strings, binary and WKB. */
export interface BytesVector extends Slots {
  readonly kind: 'bytes';
  readonly offsets: Int32Array;
  readonly data: Uint8Array;
}

/** Structs; also variants, as two bytes vectors: metadata and value. */
export interface StructVector extends Slots {
  readonly kind: 'struct';
  readonly children: readonly Vector[];
}

/** Lists; also maps, whose elements are structs of key and value. */
export interface ListVector extends Slots {
  readonly kind: 'list';
  readonly offsets: Int32Array;
  readonly elements: Vector;
}

/** Rows as columns. Their fields are known to the caller. */
export interface Batch {
  readonly length: number;
  readonly columns: readonly Vector[];
  /** Whether nothing else holds its buffers, so that they can be freed once it is written. Set only by `claim`. */
  readonly isDisposable?: true;
  /** Takes the place of freeing, where its source will fill the buffers again. Set only by `claim`. */
  readonly recycle?: () => void;
  /** Whether its source may refill the buffers once the next batch is asked for. Set only by `claim`. */
  readonly isBorrowed?: true;
}

export function fixedVector(
  width: number,
  length: number,
  data: ArrayBufferView,
  validity: Uint8Array | null = null,
): FixedVector {
  return { kind: 'fixed', length, validity, width, data: bytesOf(data) };
}

export function bytesVector(offsets: Int32Array, data: Uint8Array, validity: Uint8Array | null = null): BytesVector {
  return { kind: 'bytes', length: offsets.length - 1, validity, offsets, data };
}

export function structVector(
  length: number,
  children: readonly Vector[],
  validity: Uint8Array | null = null,
): StructVector {
  return { kind: 'struct', length, validity, children };
}

export function listVector(offsets: Int32Array, elements: Vector, validity: Uint8Array | null = null): ListVector {
  return { kind: 'list', length: offsets.length - 1, validity, offsets, elements };
}

/** A bytes vector of the values; `null` is a null slot. */
export function bytesVectorOf(values: readonly (Uint8Array | null)[]): BytesVector {
  const offsets = new Int32Array(values.length + 1);
  for (let i = 0; i < values.length; i++) offsets[i + 1] = offsets[i] + (values[i]?.length ?? 0);
  const data = allocate(offsets[values.length]);
  for (let i = 0; i < values.length; i++) data.set(values[i] ?? NO_BYTES, offsets[i]);
  return bytesVector(
    offsets,
    data,
    validityOf(values.length, (i) => values[i] !== null),
  );
}

/** The offsets of `length` slots that are all `width` long. */
export function evenOffsets(length: number, width: number): Int32Array {
  checkedOffset(length * width);
  const offsets = new Int32Array(length + 1);
  for (let i = 1; i <= length; i++) offsets[i] = i * width;
  return offsets;
}

export function checkedOffset(total: number): number {
  if (total < 2 ** 31) return total;
  throw new UnsupportedFeatureError('One column of one batch cannot hold 2 GiB or more. Use smaller batches.');
}

export function isValid(validity: Uint8Array | null, index: number): boolean {
  return validity === null || (validity[index >>> 3] & (1 << (index & 7))) !== 0;
}

/** A bitmap from a test of each slot; `null` if all pass. */
export function validityOf(length: number, test: (index: number) => boolean): Uint8Array | null {
  let first = 0;
  while (first < length && test(first)) first++;
  if (first === length) return null;
  const validity = new Uint8Array((length + 7) >>> 3).fill(255);
  for (let i = first; i < length; i++) if (!test(i)) validity[i >>> 3] &= ~(1 << (i & 7));
  return validity;
}

const ZEROS_IN_BYTE = Uint8Array.from({ length: 256 }, (_, byte) => 8 - byte.toString(2).replaceAll('0', '').length);

export function nullCount({ validity, length }: Vector): number {
  if (validity === null) return 0;
  let nulls = 0;
  for (let at = 0; at < length >>> 3; at++) nulls += ZEROS_IN_BYTE[validity[at]];
  for (let i = length & ~7; i < length; i++) nulls += ~(validity[i >>> 3] >>> (i & 7)) & 1;
  return nulls;
}

/** The bytes of one slot, as a view. */
export function bytesAt(vector: FixedVector | BytesVector, index: number): Uint8Array {
  return vector.kind === 'fixed'
    ? vector.data.subarray(index * vector.width, (index + 1) * vector.width)
    : vector.data.subarray(vector.offsets[index], vector.offsets[index + 1]);
}

export function int32s({ data }: FixedVector): Int32Array {
  return new Int32Array(data.buffer, data.byteOffset, data.length / 4);
}

export function int64s({ data }: FixedVector): BigInt64Array {
  return new BigInt64Array(data.buffer, data.byteOffset, data.length / 8);
}

/** The values of a `float` or `double` vector. */
export function floats({ data, width, length }: FixedVector): Float32Array | Float64Array {
  return new (width === 4 ? Float32Array : Float64Array)(data.buffer as ArrayBuffer, data.byteOffset, length);
}

/** Every array that the vector holds. */
export function buffersOf(vector: Vector, into: ArrayBufferView[] = []): ArrayBufferView[] {
  if (vector.validity) into.push(vector.validity);
  if (vector.kind === 'bytes' || vector.kind === 'list') into.push(vector.offsets);
  if (vector.kind === 'struct') for (const child of vector.children) buffersOf(child, into);
  else if (vector.kind === 'list') buffersOf(vector.elements, into);
  else into.push(vector.data);
  return into;
}

export function byteSize({ columns }: Batch): number {
  let size = 0;
  for (const column of columns) for (const buffer of buffersOf(column)) size += buffer.byteLength;
  return size;
}
