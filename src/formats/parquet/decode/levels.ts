import { freshKernels, type Kernels } from '../../../columns/vector/kernels.js';
import { isValid } from '../../../columns/vector/vector.js';
import { ByteReader } from '../../../support/byte-reader.js';
import { copyOf } from '../../../support/bytes.js';
import { CorruptFileError } from '../../../support/errors.js';
import type { Levels } from '../file-schema.js';
import { ENCODING } from '../metadata.js';
import { bitWidthOf, readLegacyPacked } from './bit-packing.js';
import type { PageBytes } from './page-bytes.js';
import type { Span } from './pages.js';

/** A leaf's levels, one per entry. `definitions` is `null` where all are the greatest, `repetitions` outside lists. */
export interface LeafLevels {
  readonly entries: number;
  readonly definitions: Uint8Array | null;
  readonly repetitions: Uint8Array | null;
}

/** Collects one kind of level over a leaf's pages, and stores none while all are the greatest. */
export class LevelCollector {
  levels: Uint8Array | null = null;
  count = 0;
  readonly #greatest: number;
  readonly #capacity: number;

  constructor(greatest: number, capacity: number) {
    this.#greatest = greatest;
    this.#capacity = capacity;
  }

  /** Takes a span of a page's levels. Returns that span as counted in the levels that are the greatest. */
  read(bytes: PageBytes, encoding: number, span: Span): Span {
    const { from, to, picks } = span;
    const greatest = this.#greatest;
    const at = this.count;
    this.count += picks ? picks.length : to - from;
    if (to === 0 || (encoding === ENCODING.rle && startsWithRun(bytes, to, greatest))) return span;
    const [{ kernels }, width] = [bytes, bitWidthOf(greatest)];
    const legacy = encoding === ENCODING.bitPacked ? readLegacyPacked(bytes.reader(), width, to) : undefined;
    if (legacy?.some((level) => level > greatest))
      throw new CorruptFileError('a page has a level that its column cannot have');
    const page = legacy ? kernels.put(legacy) : bytes.hybrid(width, to, greatest);
    const found = kernels.run.narrowLevels(page, page + to * 4, greatest);
    if (picks) return { from: 0, to: found, picks: this.#pick(kernels.bytes(page, to), picks, at) };
    this.stored().set(kernels.bytes(page + from, to - from), at);
    return { from: from === 0 ? 0 : kernels.run.levelsToBits(page, page + from, greatest), to: found };
  }

  #pick(levels: Uint8Array, picks: Int32Array, at: number): Int32Array {
    const [stored, values] = [this.stored(), new Int32Array(picks.length)];
    let [count, entry, value] = [0, 0, 0];
    for (let i = 0; i < picks.length; i++) {
      for (; entry < picks[i]; entry++) value += levels[entry] === this.#greatest ? 1 : 0;
      stored[at + i] = levels[entry];
      if (levels[entry] === this.#greatest) values[count++] = value;
    }
    return values.subarray(0, count);
  }

  stored(): Uint8Array {
    this.levels ??= new Uint8Array(this.#capacity).fill(this.#greatest);
    return this.levels;
  }
}

function startsWithRun({ kernels: { memory }, at, end }: PageBytes, count: number, level: number): boolean {
  const reader = new ByteReader(memory, at);
  const header = reader.varint();
  return header % 2 === 0 && header / 2 >= count && reader.position < end && reader.byte() === level;
}

export interface Slots {
  readonly length: number;
  readonly validity: Uint8Array | null;
}

/** How many slots a field has, and which are not null, by the levels of any leaf below it. */
export function slotsOf(field: Levels, levels: LeafLevels): Slots {
  const { definitionLevel, slotLevel, repetitionLevel } = field;
  const { entries, definitions, repetitions } = levels;
  if (entries === 0 || (!repetitions && (!definitions || definitionLevel === 0)))
    return { length: entries, validity: null };
  const kernels = freshKernels();
  const start = putDefinitions(kernels, levels);
  let end = start + entries;
  if (repetitions) end = kernels.run.keepSlots(start, end, kernels.put(repetitions), slotLevel, repetitionLevel);
  const length = end - start;
  const isFull = definitionLevel === slotLevel || kernels.run.levelsToBits(start, end, definitionLevel) === length;
  return { length, validity: isFull ? null : copyOf(kernels.bytes(start, (length + 7) >>> 3)) };
}

/** Where each of a list's slots starts among its elements. */
export function offsetsOf(list: Levels, length: number, levels: LeafLevels): Int32Array {
  if (levels.entries === 0) return new Int32Array(1);
  const kernels = freshKernels();
  const [start, repetitions] = [putDefinitions(kernels, levels), kernels.put(levels.repetitions as Uint8Array)];
  const out = kernels.reserve((length + 1) * 4);
  kernels.run.listOffsets(
    start,
    start + levels.entries,
    repetitions,
    list.slotLevel,
    list.repetitionLevel,
    list.definitionLevel,
    out,
  );
  return kernels.words(out, length + 1).slice();
}

function putDefinitions(kernels: Kernels, { entries, definitions }: LeafLevels): number {
  if (definitions) return kernels.put(definitions);
  const start = kernels.reserve(entries);
  kernels.bytes(start, entries).fill(255);
  return start;
}

/**
 * Moves the first `count` values of `data` out to the valid ones of its slots. A null slot of 16 bytes or
 * fewer gets the value after it, which suits offsets too; any other gets zeros.
 */
export function spread(data: Uint8Array, width: number, count: number, validity: Uint8Array): void {
  const slots = data.length / width;
  if (width > 16) {
    for (let slot = slots - 1, value = count; slot >= value; slot--) {
      if (isValid(validity, slot)) data.copyWithin(slot * width, --value * width, (value + 1) * width);
      else data.fill(0, slot * width, (slot + 1) * width);
    }
    return;
  }
  const kernels = freshKernels();
  const [from, bits, out] = [
    kernels.put(data.subarray(0, count * width)),
    kernels.put(validity),
    kernels.reserve(data.length),
  ];
  kernels.bytes(from + count * width, 16).fill(0);
  kernels.run.spread(from, width, bits, slots, out);
  data.set(kernels.bytes(out, data.length));
}
