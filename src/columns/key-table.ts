import { ByteWriter } from '../support/byte-writer.js';
import { copyRange, viewOf } from '../support/bytes.js';
import { type BytesVector, bytesVector, checkedOffset } from './vector.js';

/** Numbers distinct byte strings from 0, in the order first seen, without a JavaScript value for any of them. */
export class KeyTable {
  size = 0;
  /** Pairs of a hash and an id plus one; open addressing. */
  #slots = new Int32Array(2 * 64);
  #offsets = new Int32Array(64);
  readonly #bytes = new ByteWriter();

  get byteLength(): number {
    return this.#bytes.length;
  }

  /** The id of each key, which is added if it is new. Validity is ignored. */
  add(keys: BytesVector): Int32Array {
    const ids = new Int32Array(keys.length);
    this.addInto(keys, 0, keys.length, ids);
    return ids;
  }

  addInto({ offsets, data }: BytesVector, from: number, to: number, ids: Int32Array): void {
    const view = viewOf(data);
    for (let i = from; ; i++) {
      i = lookUp(view, offsets, i, to, ids, this.#slots, this.#bytes.view, this.#offsets, true);
      if (i >= to) return;
      ids[i] = this.#insert(view, offsets[i], offsets[i + 1] - offsets[i]);
    }
  }

  /** The id of each key, or -1. */
  find({ offsets, data, length }: BytesVector): Int32Array {
    const ids = new Int32Array(length);
    lookUp(viewOf(data), offsets, 0, length, ids, this.#slots, this.#bytes.view, this.#offsets, false);
    return ids;
  }

  /** The keys, by id. */
  keys(): BytesVector {
    return bytesVector(this.#offsets.subarray(0, this.size + 1), this.#bytes.finish());
  }

  #insert(view: DataView, start: number, length: number): number {
    const id = this.size++;
    if (this.size === this.#offsets.length) {
      const grown = new Int32Array(this.size * 2);
      grown.set(this.#offsets);
      this.#offsets = grown;
    }
    const bytes = this.#bytes;
    bytes.reserve(length);
    copyRange(view, start, length, bytes.view, bytes.length);
    bytes.length = checkedOffset(bytes.length + length);
    this.#offsets[id + 1] = bytes.length;
    place(this.#slots, hashRange(view, start, length), id + 1);
    // A small table is kept sparse, so that a key which is absent is mostly told so by its first slot.
    if (this.size * (this.size < 2 ** 15 ? 12 : 4) > this.#slots.length) this.#grow();
    return id;
  }

  #grow(): void {
    const old = this.#slots;
    this.#slots = new Int32Array(old.length * (old.length < 2 ** 18 ? 4 : 2));
    for (let at = 0; at < old.length; at += 2) if (old[at + 1] !== 0) place(this.#slots, old[at], old[at + 1]);
  }
}

function place(slots: Int32Array, hash: number, idPlusOne: number): void {
  const mask = slots.length - 2;
  let slot = (hash << 1) & mask;
  while (slots[slot + 1] !== 0) slot = (slot + 2) & mask;
  slots[slot] = hash;
  slots[slot + 1] = idPlusOne;
}

/** Fills in the ids of keys `from` to `to`, and returns where it stopped: at the end, or if asked at the first new key. */
function lookUp(
  view: DataView,
  offsets: Int32Array,
  from: number,
  to: number,
  ids: Int32Array,
  slots: Int32Array,
  known: DataView,
  knownOffsets: Int32Array,
  stopsAtNew: boolean,
): number {
  const mask = slots.length - 2;
  for (let i = from; i < to; i++) {
    const start = offsets[i];
    const length = offsets[i + 1] - start;
    const hash = hashRange(view, start, length);
    let slot = (hash << 1) & mask;
    let id = slots[slot + 1] - 1;
    while (id >= 0) {
      // Up to four bytes, no two keys of one length share a hash.
      if (slots[slot] === hash && knownOffsets[id + 1] - knownOffsets[id] === length) {
        if (length <= 4 || sameRange(view, start, known, knownOffsets[id], length)) break;
      }
      slot = (slot + 2) & mask;
      id = slots[slot + 1] - 1;
    }
    if (id < 0 && stopsAtNew) return i;
    ids[i] = id;
  }
  return to;
}

export function hashRange(view: DataView, start: number, length: number): number {
  let hash = length;
  if (length < 4) {
    for (let i = 0; i < length; i++) hash = (hash << 8) | view.getUint8(start + i);
  } else {
    const last = start + length - 4;
    for (let at = start; at < last; at += 4) {
      hash = Math.imul(hash ^ view.getInt32(at, true), 0x9e3779b1);
      hash ^= hash >>> 15;
    }
    hash ^= view.getInt32(last, true);
  }
  hash = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b);
  return hash ^ (hash >>> 13);
}

/** For ranges of at least four bytes. */
function sameRange(a: DataView, aStart: number, b: DataView, bStart: number, length: number): boolean {
  const last = length - 4;
  for (let i = 0; i < last; i += 4) if (a.getInt32(aStart + i, true) !== b.getInt32(bStart + i, true)) return false;
  return a.getInt32(aStart + last, true) === b.getInt32(bStart + last, true);
}
