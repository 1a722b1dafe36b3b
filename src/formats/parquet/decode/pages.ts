// Which pages of a column chunk hold the wanted rows, by their headers.
import type { ByteRange } from '../../../storage/file-io.js';
import { ByteReader } from '../../../support/byte-reader.js';
import { crc32 } from '../../../support/bytes.js';
import { CorruptFileError } from '../../../support/errors.js';
import type { CodecName } from '../../codecs.js';
import type { LeafField } from '../file-schema.js';
import { ENCODING, PAGE, PAGE_HEADER, type PageHeader, PHYSICAL } from '../metadata.js';
import { readStruct } from '../thrift.js';
import { checkPageHeader, type PageFacts } from './page-headers.js';

/** Some whole pages of a column chunk, after its dictionary page. */
export interface LeafPages {
  readonly ranges: readonly ByteRange[];
  readonly codec: CodecName;
  /** The rows that the pages hold, how many of them come before the wanted ones, and how many those are. */
  readonly rows: number;
  readonly skipRows: number;
  readonly wantedRows: number;
  /** The values in the whole chunk, and whether these pages are all of it. */
  readonly chunkEntries: number;
  readonly isWholeChunk: boolean;
  readonly facts?: PageFacts;
}

/** Some of a page's entries, or of its values. */
export interface Span {
  from: number;
  to: number;
  /** If not all of them, these. */
  picks?: Int32Array;
}

/** Its span is the entries to decode. */
export interface Page extends Span {
  readonly header: PageHeader;
  readonly body: Uint8Array;
  readonly entries: number;
}

export interface ChosenPages {
  readonly pages: readonly Page[];
  /** How many entries are to be decoded. */
  readonly entries: number;
  /** The rows that those are, and how many of them come before the wanted ones. */
  readonly rows: number;
  readonly skipRows: number;
  /** Whether the headers' counts are still to be held against the levels: a page index counts rows, not values. */
  readonly isUnchecked: boolean;
  /** Whether the entries are just the rows that were picked. */
  readonly isPicked?: boolean;
}

/** Stops at the expected count, as some writers leave other bytes at the end of a chunk. */
export function splitPages(bytes: Uint8Array, expected: number = Number.POSITIVE_INFINITY, pages: Page[] = []): Page[] {
  const reader = new ByteReader(bytes);
  for (let total = 0; reader.remaining > 0 && total < expected; ) {
    const header = readStruct<PageHeader>(reader, PAGE_HEADER);
    const isData = header.type === PAGE.data || header.type === PAGE.dataV2;
    const entries = isData ? dataHeaderOf(header)?.numValues : 0;
    if (entries === undefined || entries < 0) throw new CorruptFileError('a data page does not say what it holds');
    pages.push({ header, body: reader.raw(header.compressedSize), entries, from: 0, to: entries, picks: undefined });
    total += entries;
  }
  return pages;
}

function dataHeaderOf(header: PageHeader): { numValues: number; encoding: number } | undefined {
  return header.type === PAGE.data ? header.dataPage : header.dataPageV2;
}

export function isDictionaryEncoded(encoding: number | undefined): boolean {
  return encoding === ENCODING.rleDictionary || encoding === ENCODING.plainDictionary;
}

export function checkChecksum({ header, body }: Page): void {
  if (header.crc !== undefined && crc32(body) !== header.crc >>> 0)
    throw new CorruptFileError('a page fails its checksum');
}

/** `parts` are the bytes of the plan's ranges. `picks` are some of its wanted rows, ascending. */
export function choosePages(
  plan: LeafPages,
  parts: readonly Uint8Array[],
  field: LeafField,
  picks?: Int32Array,
): ChosenPages {
  const { rows, skipRows, chunkEntries, facts } = plan;
  const isFlat = field.repetitionLevel === 0;
  const expected = isFlat ? rows : plan.isWholeChunk ? chunkEntries : undefined;
  const pages: Page[] = [];
  for (let i = 0; i < parts.length; i++) splitPages(parts[i], facts ? undefined : expected, pages);
  let entries = 0;
  for (let i = 0; i < pages.length; i++) {
    if (facts) checkPageHeader(pages[i].header, facts);
    entries += pages[i].entries;
  }
  // Page headers lie outside the checksum, so what they say is checked against the footer.
  if (entries !== (expected ?? entries) || entries > chunkEntries)
    throw new CorruptFileError(`its pages hold ${entries} values, where the footer says ${expected ?? chunkEntries}`);
  if (picks && pages.every((page) => page.entries === 0 || canStopIn(page, field)))
    return picked(pages, skipRows, picks);
  if (isFlat && plan.wantedRows < rows) return narrowed(pages, skipRows, skipRows + plan.wantedRows, field);
  return { pages, entries, rows, skipRows, isUnchecked: expected === undefined };
}

/** Whether the page's encoding lets some values be taken without the others. */
function canStopIn({ header }: Page, { leaf }: LeafField): boolean {
  const encoding = dataHeaderOf(header)?.encoding;
  return isDictionaryEncoded(encoding) || (encoding === ENCODING.plain && leaf.physical !== PHYSICAL.boolean);
}

/** Values that all fit in a dictionary are few, so many rows would match. */
export function canSearchInPlace(pages: readonly Page[], field: LeafField): boolean {
  const filled = pages.filter((page) => page.entries > 0);
  const hasPlain = filled.some(({ header }) => dataHeaderOf(header)?.encoding === ENCODING.plain);
  return (
    hasPlain &&
    !field.leaf.conversion &&
    field.leaf.width === undefined &&
    filled.every((page) => canStopIn(page, field))
  );
}

/** In a flat column an entry is a row, so pages outside the rows are dropped, and the usual encodings stop at them. */
function narrowed(pages: readonly Page[], start: number, end: number, field: LeafField): ChosenPages {
  const kept: Page[] = [];
  let [next, rows, skipRows] = [0, 0, 0];
  for (const page of pages) {
    const first = next;
    next += page.entries;
    if (page.entries === 0 || next <= start || first >= end) continue;
    if (canStopIn(page, field))
      [page.from, page.to] = [Math.max(start - first, 0), Math.min(end - first, page.entries)];
    if (kept.push(page) === 1) skipRows = start - first - page.from;
    rows += page.to - page.from;
  }
  return { pages: withDictionary(kept, pages), entries: rows, rows, skipRows, isUnchecked: false };
}

/** `picks` count from the row `start`. */
function picked(pages: readonly Page[], start: number, picks: Int32Array): ChosenPages {
  const kept: Page[] = [];
  let [first, taken] = [-start, 0];
  for (const page of pages) {
    const before = taken;
    while (taken < picks.length && picks[taken] < first + page.entries) taken++;
    if (taken > before) {
      page.picks = picks.subarray(before, taken).map((row) => row - first);
      page.to = page.picks[page.picks.length - 1] + 1;
      kept.push(page);
    }
    first += page.entries;
  }
  return {
    pages: withDictionary(kept, pages),
    entries: taken,
    rows: taken,
    skipRows: 0,
    isUnchecked: false,
    isPicked: true,
  };
}

function withDictionary(kept: readonly Page[], all: readonly Page[]): readonly Page[] {
  const isNeeded = kept.some(({ header }) => isDictionaryEncoded(dataHeaderOf(header)?.encoding));
  return isNeeded ? [...all.filter(({ header }) => header.type === PAGE.dictionary), ...kept] : kept;
}
