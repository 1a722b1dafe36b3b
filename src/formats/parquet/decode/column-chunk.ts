import { freshKernels, type Kernels } from '../../../columns/vector/kernels.js';
import type { Dictionary, Vector } from '../../../columns/vector/vector.js';
import { CorruptFileError } from '../../../support/errors.js';
import { type Decompressor, MAX_BLOCK_SIZE } from '../../codecs.js';
import type { LeafField } from '../file-schema.js';
import { ENCODING, PAGE, type PageHeader, PHYSICAL } from '../metadata.js';
import { bitWidthOf } from './bit-packing.js';
import { BytesValues } from './bytes-values.js';
import { DictionaryIndices } from './dictionary-indices.js';
import { FixedValues } from './fixed-values.js';
import { type LeafLevels, LevelCollector, slotsOf } from './levels.js';
import { PageBytes } from './page-bytes.js';
import { checkLevelsEnd } from './page-headers.js';
import { checkChecksum, isDictionaryEncoded, type Page, type Span } from './pages.js';
import { SoughtValues } from './sought-values.js';
import type { Values } from './values.js';

/** A leaf's stored values in their slots, with the levels that its parents are rebuilt from. */
export interface DecodedLeaf extends LeafLevels {
  readonly vector: Vector;
  readonly dictionary?: Dictionary;
}

/** Decodes the pages of one leaf, from one column chunk or from several, into one vector. */
export class LeafDecoder {
  readonly #kernels: Kernels = freshKernels();
  readonly #field: LeafField;
  readonly #entries: number;
  readonly #keepsDictionary: boolean;
  readonly #values: Values;
  readonly #definitions: LevelCollector;
  readonly #repetitions: LevelCollector;
  #dictionarySize = 0;
  #valueCount = 0;
  #indices: DictionaryIndices | undefined;

  /** Only one chunk can keep its dictionary. With `sought`, the vector is that of `SoughtValues`. */
  constructor(field: LeafField, entries: number, keepsDictionary: boolean, sought?: Uint8Array) {
    const { width } = field.leaf;
    if (entries * (width ?? 4) > 2 * MAX_BLOCK_SIZE) throw new CorruptFileError(`its pages claim ${entries} values`);
    this.#field = field;
    this.#entries = entries;
    this.#keepsDictionary = keepsDictionary;
    if (sought) this.#values = new SoughtValues(this.#kernels, sought, entries);
    else if (width === undefined) this.#values = new BytesValues(this.#kernels, entries);
    else this.#values = new FixedValues(this.#kernels, field, entries);
    this.#definitions = new LevelCollector(field.definitionLevel, entries);
    this.#repetitions = new LevelCollector(field.repetitionLevel, entries);
  }

  /** With `checksEnd`, each page's levels must end where its header says, as nothing else shows that a list is complete. */
  addChunk(pages: readonly Page[], codec: Decompressor, checksEnd: boolean): void {
    const kernels = this.#kernels;
    const first = this.#repetitions.count;
    kernels.top = 0;
    this.#dictionarySize = 0;
    for (let i = 0; i < pages.length; i++) {
      const page = pages[i];
      const { header } = page;
      checkChecksum(page);
      if (header.type === PAGE.dictionary) this.#readDictionary(page, codec);
      else {
        const { top } = kernels;
        if (header.type === PAGE.data) this.#readPage(page, codec, checksEnd);
        else if (header.type === PAGE.dataV2) this.#readPageV2(page, codec);
        kernels.top = top;
      }
    }
    if (this.#repetitions.count > first && this.#repetitions.stored()[first] !== 0)
      throw new CorruptFileError('a page begins in the middle of a row');
  }

  finish(): DecodedLeaf {
    const [entries, definitions] = [this.#entries, this.#definitions.levels];
    const repetitions = this.#field.repetitionLevel > 0 ? this.#repetitions.stored() : null;
    const { length, validity } = slotsOf(this.#field, { entries, definitions, repetitions });
    const vector = this.#values.finish(length, validity);
    return {
      entries,
      definitions,
      repetitions,
      vector,
      dictionary: this.#indices?.finish(this.#valueCount, length, validity),
    };
  }

  #inflate(stored: Uint8Array, size: number, codec: Decompressor): PageBytes {
    return new PageBytes(this.#kernels, codec.decompressInto(stored, size, this.#kernels), size);
  }

  #readDictionary({ header, body }: Page, codec: Decompressor): void {
    const { physical, width = 4 } = this.#field.leaf;
    this.#kernels.top = 0;
    const bytes = this.#inflate(body, header.uncompressedSize, codec);
    const count = header.dictionaryPage?.numValues ?? -1;
    if (count < 0 || (physical === PHYSICAL.boolean ? count / 8 : count * width) > bytes.remaining)
      throw new CorruptFileError('a dictionary page has a bad count');
    this.#values.setDictionary(bytes, count);
    this.#dictionarySize = count;
    if (this.#keepsDictionary && DictionaryIndices.isWorthwhile(count, this.#entries))
      this.#indices = new DictionaryIndices(this.#values.dictionary(count), this.#entries);
  }

  #readPage(page: Page, codec: Decompressor, checksEnd: boolean): void {
    const { header, entries } = page;
    const v1 = header.dataPage as NonNullable<PageHeader['dataPage']>;
    const { repetitionLevel, definitionLevel } = this.#field;
    const bytes = this.#inflate(page.body, header.uncompressedSize, codec);
    if (repetitionLevel > 0) {
      const levels = levelsIn(bytes, v1.repetitionEncoding, repetitionLevel, entries);
      if (checksEnd) checkLevelsEnd(levels.reader(), bitWidthOf(repetitionLevel), entries);
      this.#repetitions.read(levels, v1.repetitionEncoding, page);
    }
    const levels = definitionLevel > 0 ? levelsIn(bytes, v1.definitionEncoding, definitionLevel, entries) : undefined;
    const span = levels ? this.#definitions.read(levels, v1.definitionEncoding, page) : page;
    this.#readValues(bytes, v1.encoding, span);
  }

  #readPageV2(page: Page, codec: Decompressor): void {
    const [kernels, { header, body }] = [this.#kernels, page];
    const v2 = header.dataPageV2 as NonNullable<PageHeader['dataPageV2']>;
    const plain = body.subarray(0, v2.isCompressed === false ? undefined : v2.repetitionLength + v2.definitionLength);
    const stored = new PageBytes(kernels, kernels.put(plain), plain.length);
    const [repeated, defined] = [stored.part(v2.repetitionLength), stored.part(v2.definitionLength)];
    if (this.#field.repetitionLevel > 0) this.#repetitions.read(repeated, ENCODING.rle, page);
    const span = this.#field.definitionLevel > 0 ? this.#definitions.read(defined, ENCODING.rle, page) : page;
    const values =
      v2.isCompressed === false
        ? stored
        : this.#inflate(body.subarray(plain.length), header.uncompressedSize - plain.length, codec);
    this.#readValues(values, v2.encoding, span);
  }

  #readValues(bytes: PageBytes, encoding: number, { from, to, picks }: Span): void {
    const kernels = this.#kernels;
    const count = picks ? picks.length : to - from;
    if (count === 0) return;
    this.#valueCount += count;
    const picked = picks && kernels.put(picks);
    if (!isDictionaryEncoded(encoding)) {
      if (picked === undefined) this.#values.read(bytes, encoding, from, count);
      else this.#values.pick(bytes, to, picked, count);
      return;
    }
    if (this.#dictionarySize === 0) throw new CorruptFileError('a page needs a dictionary, and its column has none');
    const indices = bytes.hybrid(bytes.byte(), to, this.#dictionarySize - 1) + from * 4;
    if (picked !== undefined) kernels.run.gatherFixed(indices, 4, picked, picked + count * 4, picked);
    // First, as gathering may write over them.
    this.#indices?.add(kernels, indices, count);
    this.#values.gather(picked ?? indices, count);
  }
}

function levelsIn(page: PageBytes, encoding: number, greatest: number, entries: number): PageBytes {
  if (encoding === ENCODING.rle) return page.prefixed();
  if (encoding === ENCODING.bitPacked) return page.part(Math.ceil((entries * bitWidthOf(greatest)) / 8));
  throw new CorruptFileError('its levels have no known encoding');
}
