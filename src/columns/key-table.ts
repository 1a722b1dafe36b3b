import { ByteWriter } from '../support/byte-writer.js';
import { copyRange, viewOf } from '../support/bytes.js';
import { checkedOffset } from './select.js';
import { type BytesVector, bytesVector } from './vector.js';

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
    for (let i = from; i < to; i++) {
      const start = offsets[i];
      const length = offsets[i + 1] - start;
      const hash = hashRange(view, start, length);
      const slot = this.#probe(view, start, length, hash);
      const id = this.#slots[slot + 1] - 1;
      ids[i] = id >= 0 ? id : this.#insert(view, start, length, hash, slot);
    }
  }

  /** The id of each key, or -1. */
  find({ offsets, data, length: count }: BytesVector): Int32Array {
    const ids = new Int32Array(count);
    const view = viewOf(data);
    for (let i = 0; i < count; i++) {
      const start = offsets[i];
      const length = offsets[i + 1] - start;
      ids[i] = this.#slots[this.#probe(view, start, length, hashRange(view, start, length)) + 1] - 1;
    }
    return ids;
  }

  /** The keys, by id. */
  keys(): BytesVector {
    return bytesVector(this.#offsets.subarray(0, this.size + 1), this.#bytes.finish());
  }

  #probe(view: DataView, start: number, length: number, hash: number): number {
    const slots = this.#slots;
    const offsets = this.#offsets;
    const mask = slots.length - 2;
    for (let slot = (hash << 1) & mask; ; slot = (slot + 2) & mask) {
      const id = slots[slot + 1] - 1;
      if (id < 0) return slot;
      if (slots[slot] !== hash || offsets[id + 1] - offsets[id] !== length) continue;
      if (sameRange(view, start, this.#bytes.view, offsets[id], length)) return slot;
    }
  }

  #insert(view: DataView, start: number, length: number, hash: number, slot: number): number {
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
    this.#slots[slot] = hash;
    this.#slots[slot + 1] = id + 1;
    if (this.size * 4 > this.#slots.length) this.#grow();
    return id;
  }

  #grow(): void {
    const old = this.#slots;
    const slots = new Int32Array(old.length * (old.length < 2 ** 20 ? 4 : 2));
    const mask = slots.length - 2;
    for (let at = 0; at < old.length; at += 2) {
      if (old[at + 1] === 0) continue;
      let slot = (old[at] << 1) & mask;
      while (slots[slot + 1] !== 0) slot = (slot + 2) & mask;
      slots[slot] = old[at];
      slots[slot + 1] = old[at + 1];
    }
    this.#slots = slots;
  }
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

function sameRange(a: DataView, aStart: number, b: DataView, bStart: number, length: number): boolean {
  if (length < 4) {
    for (let i = 0; i < length; i++) if (a.getUint8(aStart + i) !== b.getUint8(bStart + i)) return false;
    return true;
  }
  const last = length - 4;
  for (let i = 0; i < last; i += 4) if (a.getInt32(aStart + i, true) !== b.getInt32(bStart + i, true)) return false;
  return a.getInt32(aStart + last, true) === b.getInt32(bStart + last, true);
}
