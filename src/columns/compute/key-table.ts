import { ByteWriter } from '../../support/byte-writer.js';
import { copyRange, viewOf } from '../../support/bytes.js';
import { keepShapeOf } from '../../support/keep-shape.js';
import { freshKernels } from '../vector/kernels.js';
import { type BytesVector, bytesVector, checkedOffset } from '../vector/vector.js';
import { entriesOf, numberDistinct } from './distinct.js';

/** Keys are hashed this many at a time, which stay in the processor's cache. */
const BLOCK = 4096;
/** The bytes of the distinct keys, and of all the rows' keys, which must fit the kernels' memory. */
const FEW_KEYS = { bytes: 2 ** 16, rowBytes: 2 ** 24 };

/** Numbers distinct byte strings from 0, in the order first seen, without a JavaScript value for any of them. */
export class KeyTable {
  size = 0;
  /** Pairs of a hash and an id plus one; open addressing. */
  #slots = new Int32Array(2 * 64);
  /** One bit for each hash. It is small enough to stay in the processor's cache, and rules out most absent keys. */
  #seen = new Int32Array(16);
  #offsets = new Int32Array(64);
  readonly #bytes = new ByteWriter();

  get byteLength(): number {
    return this.#bytes.length;
  }

  /** For `passingRows`. */
  get sieve(): Int32Array {
    return this.#seen;
  }

  /** The id of each key, which is added if it is new. Validity is ignored. */
  add(keys: BytesVector): Int32Array {
    const { offsets, data, length } = keys;
    const view = viewOf(data);
    // Until it is looked up, a key's place in `ids` holds its hash.
    const ids = hashesOf(keys);
    for (let i = 0; ; i++) {
      i = lookUp(view, offsets, i, length, ids, this.#slots, this.#bytes.view, this.#offsets, true);
      if (i >= length) return ids;
      ids[i] = this.#insert(view, offsets[i], offsets[i + 1] - offsets[i], ids[i]);
    }
  }

  /** As `add`, and quicker where the keys are few: each is looked up only once. */
  addRepeated(keys: BytesVector): Int32Array {
    if (keys.length < BLOCK || keys.data.length > FEW_KEYS.rowBytes) return this.add(keys);
    const kernels = freshKernels();
    const placed = kernels.place(keys);
    const distinct = numberDistinct(kernels, placed, FEW_KEYS.bytes);
    if (!distinct) return this.add(keys);
    const numbers = kernels.words(distinct.indices, keys.length).slice();
    const ids = this.add(entriesOf(kernels, placed, distinct) as BytesVector);
    for (let row = 0; row < numbers.length; row++) numbers[row] = ids[numbers[row]];
    return numbers;
  }

  /** The id of each key, or -1. */
  find(keys: BytesVector): Int32Array {
    const { offsets, data, length } = keys;
    const ids = hashesOf(keys);
    lookUp(viewOf(data), offsets, 0, length, ids, this.#slots, this.#bytes.view, this.#offsets, false);
    return ids;
  }

  /** Sets `marks[i]` to `mark` for each key that is in the table. Where few are, this is quicker than `find`. */
  markKnown(keys: BytesVector, marks: Uint8Array, mark: number): void {
    const view = viewOf(keys.data);
    const rows = new Int32Array(Math.min(BLOCK, keys.length));
    for (let start = 0; start < keys.length; start += BLOCK) {
      const hashes = hashBlock(keys, start);
      const offsets = keys.offsets.subarray(start);
      const count = possiblyKnown(hashes, this.#seen, rows);
      for (let at = 0; at < count; at++) {
        const row = rows[at];
        lookUp(view, offsets, row, row + 1, hashes, this.#slots, this.#bytes.view, this.#offsets, false);
        if (hashes[row] >= 0) marks[start + row] = mark;
      }
    }
  }

  /** The keys, by id. */
  keys(): BytesVector {
    return bytesVector(this.#offsets.subarray(0, this.size + 1), this.#bytes.finish());
  }

  #insert(view: DataView, start: number, length: number, hash: number): number {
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
    place(this.#slots, this.#seen, hash, id + 1);
    // A small table is kept sparse, so that a key which is absent is mostly told so by its first slot.
    if (this.size * (this.size < 2 ** 15 ? 12 : 4) > this.#slots.length) this.#grow();
    return id;
  }

  #grow(): void {
    const old = this.#slots;
    this.#slots = new Int32Array(old.length * (old.length < 2 ** 18 ? 4 : 2));
    this.#seen = new Int32Array(this.#slots.length / 8);
    for (let at = 0; at < old.length; at += 2)
      if (old[at + 1] !== 0) place(this.#slots, this.#seen, old[at], old[at + 1]);
  }
}

keepShapeOf(new KeyTable());

/** The rows whose keys may be in the table that the sieve is of; `undefined` if they are more than `most`. */
export function passingRows(keys: BytesVector, sieve: Int32Array, most: number): Int32Array | undefined {
  const kernels = freshKernels();
  const [bits, rows] = [kernels.put(sieve), kernels.reserve((most + BLOCK) * 4)];
  const { top } = kernels;
  let count = 0;
  for (let start = 0; start < keys.length && count <= most; start += BLOCK) {
    kernels.top = top;
    const { byteOffset, length } = hashBlock(keys, start, kernels);
    count += kernels.run.siftHashes(byteOffset, length, bits, sieve.length, start, rows + count * 4);
  }
  return count <= most ? kernels.words(rows, count).slice() : undefined;
}

function place(slots: Int32Array, seen: Int32Array, hash: number, idPlusOne: number): void {
  seen[(hash >>> 5) & (seen.length - 1)] |= 1 << hash;
  const mask = slots.length - 2;
  let slot = (hash << 1) & mask;
  while (slots[slot + 1] !== 0) slot = (slot + 2) & mask;
  slots[slot] = hash;
  slots[slot + 1] = idPlusOne;
}

/** Lists in `rows` the hashes whose bit is set, and returns how many there are. It has no branch to mispredict. */
function possiblyKnown(hashes: Int32Array, seen: Int32Array, rows: Int32Array): number {
  const mask = seen.length - 1;
  let count = 0;
  for (let row = 0; row < hashes.length; row++) {
    rows[count] = row;
    count += (seen[(hashes[row] >>> 5) & mask] >>> hashes[row]) & 1;
  }
  return count;
}

/** Replaces the hashes of keys `from` to `to` by ids, and returns where it stopped: at the end, or if asked at the first new key. */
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
    const hash = ids[i];
    let slot = (hash << 1) & mask;
    let id = slots[slot + 1] - 1;
    while (id >= 0) {
      const start = offsets[i];
      const length = offsets[i + 1] - start;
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

function hashesOf(keys: BytesVector): Int32Array {
  const hashes = new Int32Array(keys.length);
  for (let start = 0; start < keys.length; start += BLOCK) hashes.set(hashBlock(keys, start), start);
  return hashes;
}

/** The result is in the kernels' memory, and good until their next use. */
function hashBlock({ offsets, data, length }: BytesVector, start: number, kernels = freshKernels()): Int32Array {
  const end = Math.min(start + BLOCK, length);
  const starts = kernels.put(offsets.subarray(start, end + 1));
  const [bytes, out] = [kernels.put(data.subarray(offsets[start], offsets[end])), kernels.reserve((end - start) * 4)];
  kernels.run.hashKeys(starts, end - start, bytes, out);
  return kernels.words(out, end - start);
}

/** For ranges of at least four bytes. */
function sameRange(a: DataView, aStart: number, b: DataView, bStart: number, length: number): boolean {
  const last = length - 4;
  for (let i = 0; i < last; i += 4) if (a.getInt32(aStart + i, true) !== b.getInt32(bStart + i, true)) return false;
  return a.getInt32(aStart + last, true) === b.getInt32(bStart + last, true);
}
