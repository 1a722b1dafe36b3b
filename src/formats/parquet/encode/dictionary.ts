import { KeyTable } from '../../../columns/key-table.js';
import { type BytesVector, bytesVector, type FixedVector, fixedVector, int32s } from '../../../columns/vector.js';
import { bitWidthOf } from '../decode/bit-packing.js';
import { MAX_PACKED_WIDTH } from './bit-packing.js';
import { plainSize } from './plain.js';

export interface Dictionary {
  readonly values: FixedVector | BytesVector;
  readonly indices: Int32Array;
}

/** Values are added in steps of this many, and the dictionary is given up as soon as it cannot pay. */
const STEP = 8192;

interface Builder {
  add(from: number, to: number, indices: Int32Array): void;
  values(): FixedVector | BytesVector;
}

/** A dictionary of the values, if that stores them in fewer bytes and itself stays under `mostBytes`. */
export function buildDictionary(values: FixedVector | BytesVector, mostBytes: number): Dictionary | undefined {
  const isWords = values.kind === 'fixed' && (values.width === 4 || values.width === 8);
  const builder = isWords ? new WordDictionary(values) : bytesDictionary(values);
  let indices = new Int32Array(Math.min(values.length, STEP));
  for (let from = 0; from < values.length; from += STEP) {
    if (from === STEP) {
      const all = new Int32Array(values.length);
      all.set(indices);
      indices = all;
    }
    const to = Math.min(from + STEP, values.length);
    builder.add(from, to, indices);
    const { length } = builder.values();
    if (length > to * 0.95 || length >= 2 ** MAX_PACKED_WIDTH || plainSize(builder.values()) > mostBytes)
      return undefined;
  }
  const distinct = builder.values();
  const size = plainSize(distinct) + (values.length * bitWidthOf(distinct.length - 1)) / 8;
  return size < plainSize(values) ? { values: distinct, indices } : undefined;
}

function bytesDictionary(values: FixedVector | BytesVector): Builder {
  const table = new KeyTable();
  if (values.kind === 'bytes')
    return { add: (from, to, indices) => table.addInto(values, from, to, indices), values: () => table.keys() };
  const { width, data, length } = values;
  const offsets = new Int32Array(length + 1);
  for (let i = 0; i <= length; i++) offsets[i] = i * width;
  return {
    add: (from, to, indices) => table.addInto(bytesVector(offsets, data), from, to, indices),
    values: () => fixedVector(width, table.size, table.keys().data),
  };
}

/** For values of one or two words, which are compared by their bits. */
class WordDictionary implements Builder {
  readonly #words: Int32Array;
  readonly #perValue: number;
  #distinct = new Int32Array(0);
  /** An index plus one, by hash. */
  #slots = new Int32Array(0);
  #size = 0;

  constructor(values: FixedVector) {
    this.#words = int32s(values);
    this.#perValue = values.width / 4;
  }

  add(from: number, to: number, indices: Int32Array): void {
    if ((this.#size + to - from) * 2 > this.#slots.length) this.#grow(this.#size + to - from);
    this.#size = addWords(this.#words, this.#perValue, from, to, indices, this.#slots, this.#distinct, this.#size);
  }

  values(): FixedVector {
    return fixedVector(this.#perValue * 4, this.#size, this.#distinct.subarray(0, this.#size * this.#perValue));
  }

  #grow(needed: number): void {
    const old = this.#distinct;
    this.#slots = new Int32Array(2 ** (bitWidthOf(needed) + 1));
    this.#distinct = new Int32Array((this.#slots.length / 2) * this.#perValue);
    addWords(old, this.#perValue, 0, this.#size, new Int32Array(this.#size), this.#slots, this.#distinct, 0);
  }
}

function addWords(
  words: Int32Array,
  perValue: number,
  from: number,
  to: number,
  indices: Int32Array,
  slots: Int32Array,
  distinct: Int32Array,
  known: number,
): number {
  const shift = Math.clz32(slots.length) + 1;
  const mask = slots.length - 1;
  const last = perValue - 1;
  let size = known;
  for (let i = from; i < to; i++) {
    const low = words[i * perValue];
    const high = words[i * perValue + last];
    let slot = Math.imul(low ^ Math.imul(high ^ (high >>> 15), 0x85ebca6b), 0x9e3779b1) >>> shift;
    let index = slots[slot] - 1;
    while (index >= 0 && (distinct[index * perValue] !== low || distinct[index * perValue + last] !== high)) {
      slot = (slot + 1) & mask;
      index = slots[slot] - 1;
    }
    if (index < 0) {
      index = size++;
      slots[slot] = size;
      distinct[index * perValue] = low;
      distinct[index * perValue + last] = high;
    }
    indices[i] = index;
  }
  return size;
}
