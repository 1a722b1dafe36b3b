// One top-level column of a row group, to the compressed pages of its leaves.

import { entriesOf } from '../../../columns/compute/distinct.js';
import { datumAt } from '../../../columns/vector/datums.js';
import { freshKernels, type Kernels } from '../../../columns/vector/kernels.js';
import type { BytesVector, FixedVector, Vector } from '../../../columns/vector/vector.js';
import type { Datum } from '../../../spec/datum.js';
import { isFloatingPoint, isOrdered, type NestedField } from '../../../spec/types.js';
import { ByteWriter } from '../../../support/byte-writer.js';
import { copyOf, crc32 } from '../../../support/bytes.js';
import type { CodecName, Compressor } from '../../codecs.js';
import { buildBloomFilter } from '../bloom-filter.js';
import { bitWidthOf } from '../decode/bit-packing.js';
import type { LeafField } from '../file-schema.js';
import {
  type ColumnIndex,
  ENCODING,
  PAGE,
  PAGE_HEADER,
  type PageHeader,
  type PageLocation,
  PHYSICAL,
} from '../metadata.js';
import { columnIndexOf } from '../statistics.js';
import { type ColumnSummary, mergeSummaries, NO_VALUES } from '../summary.js';
import { writeStruct } from '../thrift.js';
import { writeHybrid, writeRun } from './bit-packing.js';
import { buildDictionary } from './dictionary.js';
import { type Extremes, extremesFinder } from './extremes.js';
import { type ShreddedLeaf, shred } from './levels.js';
import { type PageSpan, pageSpans } from './page-spans.js';
import { toPhysical, writePlain } from './plain.js';

export interface EncodeOptions {
  readonly codec: CodecName;
  readonly level?: number;
  readonly pageBytes: number;
  readonly pageRows: number;
  readonly dictionaryBytes: number;
  readonly bloomFilterBytes: number;
  /** The false-positive rate of each field that gets a bloom filter, by id. */
  readonly bloomFilters: ReadonlyMap<number, number>;
}

export interface ColumnValues {
  readonly field: NestedField;
  readonly leaves: readonly LeafField[];
  readonly vector: Vector;
}

export interface EncodedChunk {
  readonly bytes: Uint8Array;
  readonly uncompressedSize: number;
  readonly hasDictionary: boolean;
  /** With offsets from the start of the chunk. */
  readonly pages: readonly PageLocation[];
  readonly columnIndex: ColumnIndex | undefined;
  readonly bloomFilter: Uint8Array | undefined;
  readonly summary: ColumnSummary;
}

export function encodeColumn(
  { field, leaves, vector }: ColumnValues,
  codec: Compressor,
  options: EncodeOptions,
): EncodedChunk[] {
  return shred(vector, field).map((leaf, index) => encodeChunk(leaf, leaves[index], codec, options));
}

const MOST_KEPT_BYTES = 8 * 2 ** 20;
let writers: { chunk: ByteWriter; page: ByteWriter } | undefined;

/** A thread encodes one chunk at a time, so it keeps the room that it has grown. */
function emptyWriters(): { chunk: ByteWriter; page: ByteWriter } {
  if (!writers || writers.chunk.bytes.length + writers.page.bytes.length > MOST_KEPT_BYTES)
    writers = { chunk: new ByteWriter(), page: new ByteWriter() };
  writers.chunk.length = 0;
  writers.page.length = 0;
  return writers;
}

function encodeChunk(leaf: ShreddedLeaf, field: LeafField, codec: Compressor, options: EncodeOptions): EncodedChunk {
  const values = leaf.values as FixedVector | BytesVector;
  const stored = toPhysical(values, field);
  const { physical } = field.leaf;
  const kernels = freshKernels();
  const placed = kernels.place(stored);
  const isPlain = physical === PHYSICAL.boolean || values.length === 0;
  const dictionary = isPlain ? undefined : buildDictionary(kernels, placed, options.dictionaryBytes);
  const entries = dictionary && entriesOf(kernels, placed, dictionary);
  const { chunk, page } = emptyWriters();
  const { top } = kernels;
  let savedBytes = 0;
  const flushPage = (header: Pick<PageHeader, 'type' | 'dataPage' | 'dictionaryPage'>) => {
    const body = codec.compressBriefly(page.finish(), options.level);
    writeStruct(chunk, PAGE_HEADER, {
      ...header,
      uncompressedSize: page.length,
      compressedSize: body.length,
      crc: crc32(body) | 0,
    });
    chunk.raw(body);
    savedBytes += page.length - body.length;
    page.length = 0;
    kernels.top = top;
  };

  if (entries) {
    writePlain(page, kernels, kernels.place(entries), 0, entries.length, physical);
    flushPage({ type: PAGE.dictionary, dictionaryPage: { numValues: entries.length, encoding: ENCODING.plain } });
  }
  const spans = pageSpans(leaf, field, dictionary ? undefined : stored, options);
  const pages = spans.map((span): PageLocation => {
    const offset = chunk.length;
    writeLevels(page, kernels, leaf.repetitions, field.repetitionLevel, span);
    writeLevels(page, kernels, leaf.definitions, field.definitionLevel, span);
    if (dictionary) {
      const width = Math.max(1, bitWidthOf(dictionary.size - 1));
      page.byte(width);
      writeHybrid(page, kernels, dictionary.indices + span.firstValue * 4, span.endValue - span.firstValue, width);
    } else writePlain(page, kernels, placed, span.firstValue, span.endValue, physical);
    const encoding = dictionary ? ENCODING.rleDictionary : ENCODING.plain;
    const numValues = span.endEntry - span.firstEntry;
    flushPage({
      type: PAGE.data,
      dataPage: { numValues, encoding, definitionEncoding: ENCODING.rle, repetitionEncoding: ENCODING.rle },
    });
    return { offset, compressedSize: chunk.length - offset, firstRowIndex: span.firstRow };
  });

  // The parts of a variant have no id, and no order that means anything.
  const hasOrder = isOrdered(field.type) && field.id >= 0;
  const find = hasOrder ? extremesFinder(kernels, values, placed, field, dictionary) : undefined;
  const summaries = summarize(spans, values, field, find);
  const fpp = physical === PHYSICAL.boolean ? undefined : options.bloomFilters.get(field.id);
  return {
    bytes: copyOf(chunk.finish()),
    uncompressedSize: chunk.length + savedBytes,
    hasDictionary: dictionary !== undefined,
    pages,
    columnIndex: columnIndexOf(field, summaries),
    bloomFilter: fpp ? buildBloomFilter(entries ?? stored, { maxBytes: options.bloomFilterBytes, fpp }) : undefined,
    summary: { ...summaries.reduce(mergeSummaries, NO_VALUES), size: chunk.length },
  };
}

function writeLevels(
  page: ByteWriter,
  kernels: Kernels,
  levels: Uint8Array | null,
  greatest: number,
  span: PageSpan,
): void {
  if (greatest === 0) return;
  const count = span.endEntry - span.firstEntry;
  const start = page.length;
  page.int32(0);
  if (levels) {
    const wide = kernels.reserve(count * 4);
    kernels.words(wide, count).set(levels.subarray(span.firstEntry, span.endEntry));
    writeHybrid(page, kernels, wide, count, bitWidthOf(greatest));
  } else writeRun(page, greatest, count, bitWidthOf(greatest));
  page.view.setInt32(start, page.length - start - 4, true);
}

function summarize(
  spans: readonly PageSpan[],
  values: FixedVector | BytesVector,
  { type }: LeafField,
  find: ((start: number, end: number) => Extremes) | undefined,
): ColumnSummary[] {
  const boundAt = (index: number, zero: number): Datum | undefined => {
    const bound = index < 0 ? undefined : (datumAt(values, type, index) as Datum);
    if (bound instanceof Uint8Array) return bound.slice();
    // Both zeros are equal here, but not to every reader.
    return bound === 0 && isFloatingPoint(type) ? zero : bound;
  };
  return spans.map(({ firstEntry, endEntry, firstValue, endValue }) => {
    const { least = -1, greatest = -1, nans = 0 } = find && endValue > firstValue ? find(firstValue, endValue) : {};
    const valueCount = endEntry - firstEntry;
    const nullCount = valueCount - (endValue - firstValue);
    return { size: 0, valueCount, nullCount, nanCount: nans, lower: boundAt(least, -0), upper: boundAt(greatest, 0) };
  });
}
