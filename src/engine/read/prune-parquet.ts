// Which rows of a Parquet file a filter may match, by row group statistics, bloom filters and page indexes.

import { bloomMayContain } from '../../formats/parquet/bloom-filter.js';
import type { LeafField } from '../../formats/parquet/file-schema.js';
import { elementOfType } from '../../formats/parquet/leaf-types.js';
import { BLOOM_FILTER_HEADER, type ColumnIndex, PHYSICAL } from '../../formats/parquet/metadata.js';
import type { ParquetFile, RowRange } from '../../formats/parquet/reader.js';
import { boundOf, plainBytesOf, summaryOfChunk } from '../../formats/parquet/statistics.js';
import { readStruct } from '../../formats/parquet/thrift.js';
import type { Datum } from '../../spec/datum.js';
import { isMetadataColumn } from '../../spec/metadata-columns.js';
import { type IcebergType, isFloatingPoint, isOrdered, sameType } from '../../spec/types.js';
import { ByteReader } from '../../support/byte-reader.js';
import { settleAll } from '../../support/concurrency.js';
import { type Expression, FALSE, predicatesOf, TRUE } from '../expressions/expression.js';
import { type Knowledge, knowledgeOfCounts, residual } from '../expressions/residual.js';

export interface FilteredRange extends RowRange {
  readonly residual: Expression;
}

/** A filter's column in this file. */
interface Column {
  readonly field: LeafField;
  readonly type: IcebergType;
}

/** Pages between two kept ranges are read too, if they hold fewer rows than this. */
const SHORTEST_GAP = 4096;

/** `leaves` are the file's that will be read. */
export async function pruneRowGroup(
  file: ParquetFile,
  rowGroup: number,
  leaves: readonly LeafField[],
  filter: Expression,
): Promise<FilteredRange[]> {
  const whole = file.rangeOf(rowGroup);
  if (filter === TRUE) return [{ ...whole, residual: TRUE }];
  const possible = afterStatistics(file, rowGroup, leaves, filter);
  const rest = possible === FALSE ? FALSE : await afterBloomFilters(file, rowGroup, possible, leaves);
  if (rest === FALSE) return [];
  const columns = columnsOf(rest, leaves);
  const { footer } = file.source;
  const indexed = [...columns.values()].filter(
    ({ field }) => footer.hasTypeOrder(field) && footer.placeOf(rowGroup, field).columnIndexLength,
  );
  if (indexed.length === 0 || whole.end <= 1 || !file.indexes.hasOffsetIndexes(rowGroup, leaves))
    return [{ ...whole, residual: rest }];
  const pages = new Map(
    await settleAll(indexed.map(async (column) => [column.field.id, await pagesOf(file, rowGroup, column)] as const)),
  );
  return keptRanges(whole, rest, pages);
}

export function afterStatistics(
  file: ParquetFile,
  rowGroup: number,
  leaves: readonly LeafField[],
  filter: Expression,
): Expression {
  const columns = columnsOf(filter, leaves);
  return residual(filter, ({ fieldId, type }) => {
    const field = columns.get(fieldId)?.field;
    if (!field) return undefined;
    const { metadata } = file.chunk(rowGroup, field);
    return knowledgeOfCounts(type, summaryOfChunk(field, type, metadata, file.source.footer.hasTypeOrder(field)));
  });
}

function columnsOf(filter: Expression, leaves: readonly LeafField[]): Map<number, Column> {
  const columns = new Map<number, Column>();
  for (const { fieldId, type } of predicatesOf(filter)) {
    // Stored lineage columns are null where their values are inherited.
    const field =
      isOrdered(type) &&
      !isMetadataColumn(fieldId) &&
      !columns.has(fieldId) &&
      leaves.find((leaf) => leaf.id === fieldId);
    if (field) columns.set(fieldId, { field, type });
  }
  return columns;
}

async function afterBloomFilters(
  file: ParquetFile,
  rowGroup: number,
  filter: Expression,
  leaves: readonly LeafField[],
): Promise<Expression> {
  const probed = new Set(
    predicatesOf(filter).flatMap(({ op, fieldId }) => (op === 'eq' || op === 'in' ? [fieldId] : [])),
  );
  const known = new Map<number, Knowledge>();
  for (const { field, type } of columnsOf(filter, leaves).values()) {
    const { bloomFilterOffset: offset, bloomFilterLength: length } = file.source.footer.placeOf(
      rowGroup,
      field,
    ).metadata;
    if (!offset || !probed.has(field.id) || !isStoredPlainly(field, type)) continue;
    const reader = new ByteReader(
      await (length ? file.source.readIndex(offset, length) : file.source.readBytes(offset, 32)),
    );
    const { numBytes } = readStruct<{ numBytes: number }>(reader, BLOOM_FILTER_HEADER);
    const bitset = length ? reader.raw(numBytes) : await file.source.readBytes(offset + reader.position, numBytes);
    // The two zeros are equal, but hash differently.
    const mayContain = (value: Datum) =>
      (value === 0 && isFloatingPoint(type)) || bloomMayContain(bitset, plainBytesOf(field, value));
    known.set(field.id, { ...knowledgeOfCounts(type, {}), mayContain });
  }
  return known.size > 0 ? residual(filter, ({ fieldId }) => known.get(fieldId)) : filter;
}

/** Whether a literal's bytes are those that the writer hashed. */
function isStoredPlainly({ type: stored, leaf }: LeafField, type: IcebergType): boolean {
  if (!sameType(stored, type) || leaf.physical === PHYSICAL.boolean) return false;
  return type.kind === 'decimal'
    ? leaf.physical === elementOfType(type).type && (leaf.width ?? 17) <= 16
    : !leaf.conversion;
}

interface Page {
  readonly firstRow: number;
  readonly knowledge: Knowledge;
}

async function pagesOf(file: ParquetFile, rowGroup: number, { field, type }: Column): Promise<Page[]> {
  const index = (await file.indexes.columnIndex(rowGroup, field)) as ColumnIndex;
  return (await file.indexes.pageLocations(rowGroup, field)).map(({ firstRowIndex }, page) => {
    const nullCount = index.nullCounts?.[page];
    // Some writers flag a page as null when they only lack its statistics.
    const isAllNull = index.nullPages[page] && (nullCount ?? 1) > 0 && !field.required;
    const [lower, upper] = [index.minValues, index.maxValues].map((all) =>
      index.nullPages[page] ? undefined : boundOf(field, type, all[page]),
    );
    const bounds = lower !== undefined && upper !== undefined ? { lower, upper } : {};
    const counts = isAllNull
      ? { valueCount: 1, nullCount: 1 }
      : { ...bounds, nullCount, nanCount: index.nanCounts?.[page] };
    return { firstRow: firstRowIndex, knowledge: knowledgeOfCounts(type, counts) };
  });
}

/** Tests each stretch of rows in which no column starts a new page. */
function keptRanges(whole: RowRange, filter: Expression, pages: Map<number, Page[]>): FilteredRange[] {
  const starts = [...new Set([...pages.values()].flat().map((page) => page.firstRow))]
    .filter((row) => row < whole.end)
    .sort((a, b) => a - b);
  const cursors = new Map([...pages.keys()].map((id) => [id, 0]));
  const ranges: FilteredRange[] = [];
  starts.forEach((start, index) => {
    const rest = residual(filter, ({ fieldId }) => {
      const all = pages.get(fieldId);
      if (!all) return undefined;
      let page = cursors.get(fieldId) as number;
      while (all[page + 1]?.firstRow <= start) page++;
      cursors.set(fieldId, page);
      return all[page].knowledge;
    });
    if (rest === FALSE) return;
    const last = ranges.at(-1);
    const isJoined = last && start - last.end < SHORTEST_GAP;
    if (isJoined) ranges.pop();
    ranges.push({
      rowGroup: whole.rowGroup,
      start: isJoined ? last.start : start,
      end: starts[index + 1] ?? whole.end,
      residual: filter,
    });
  });
  return ranges;
}
