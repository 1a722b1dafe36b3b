import type { Kernels } from '../../../columns/kernels.js';
import type { ByteReader } from '../../../support/byte-reader.js';
import { CorruptFileError } from '../../../support/errors.js';
import type { Levels } from '../file-schema.js';
import { ENCODING } from '../metadata.js';
import { bitWidthOf, readLegacyPacked } from './bit-packing.js';

/** A leaf's levels, one per entry. `definitions` is `null` where all are the greatest, `repetitions` outside lists. */
export interface LeafLevels {
  readonly entries: number;
  readonly definitions: Uint8Array | null;
  readonly repetitions: Uint8Array | null;
}

/** Collects one kind of level over a chunk's pages, and stores none while all are the greatest. */
export class LevelCollector {
  levels: Uint8Array | null = null;
  readonly #kernels: Kernels;
  readonly #greatest: number;
  readonly #capacity: number;
  #count = 0;

  constructor(kernels: Kernels, greatest: number, capacity: number) {
    this.#kernels = kernels;
    this.#greatest = greatest;
    this.#capacity = capacity;
  }

  /** Returns how many of the page's levels are the greatest. */
  read(reader: ByteReader, encoding: number, count: number): number {
    const greatest = this.#greatest;
    const at = this.#count;
    this.#count += count;
    if (count === 0 || (encoding === ENCODING.rle && isOneRun(reader, count, greatest))) return count;
    const [kernels, width] = [this.#kernels, bitWidthOf(greatest)];
    const page =
      encoding === ENCODING.bitPacked
        ? readLegacyPacked(reader, width, count)
        : kernels.words(kernels.hybrid(reader.raw(reader.remaining), width, count, greatest), count);
    const levels = this.stored();
    let found = 0;
    for (let i = 0; i < count; i++) {
      const level = page[i];
      if (level > greatest) throw new CorruptFileError('a page has a level that its column cannot have');
      levels[at + i] = level;
      found += (greatest - level - 1) >>> 31;
    }
    return found;
  }

  stored(): Uint8Array {
    this.levels ??= new Uint8Array(this.#capacity).fill(this.#greatest);
    return this.levels;
  }
}

function isOneRun(reader: ByteReader, count: number, level: number): boolean {
  const start = reader.position;
  const header = reader.varint();
  const found = header % 2 === 0 && header / 2 >= count && reader.byte() === level;
  reader.position = start;
  return found;
}

export interface Slots {
  readonly length: number;
  readonly validity: Uint8Array | null;
}

/** How many slots a field has, and which are not null, by the levels of any leaf below it. */
export function slotsOf(field: Levels, { entries, definitions, repetitions }: LeafLevels): Slots {
  const { definitionLevel, slotLevel, repetitionLevel } = field;
  if (!repetitions && (!definitions || definitionLevel === 0)) return { length: entries, validity: null };
  const validity = new Uint8Array((entries + 7) >>> 3);
  let [length, valid] = [0, 0];
  for (let i = 0; i < entries; i++) {
    const definition = definitions ? definitions[i] : 255;
    if (definition < slotLevel || (repetitions !== null && repetitions[i] > repetitionLevel)) continue;
    const bit = (definitionLevel - 1 - definition) >>> 31;
    validity[length >>> 3] |= bit << (length & 7);
    valid += bit;
    length++;
  }
  return { length, validity: valid === length ? null : validity.subarray(0, (length + 7) >>> 3) };
}

/** Where each of a list's slots starts among its elements. */
export function offsetsOf(list: Levels, length: number, { entries, definitions, repetitions }: LeafLevels): Int32Array {
  const offsets = new Int32Array(length + 1);
  let [slot, elements] = [0, 0];
  for (let i = 0; i < entries; i++) {
    const definition = definitions ? definitions[i] : 255;
    const repetition = (repetitions as Uint8Array)[i];
    if (repetition <= list.repetitionLevel && definition >= list.slotLevel) offsets[slot++] = elements;
    if (repetition <= list.repetitionLevel + 1 && definition > list.definitionLevel) elements++;
  }
  offsets[length] = elements;
  return offsets;
}
