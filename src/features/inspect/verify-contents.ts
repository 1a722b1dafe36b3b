// The rows of a data or delete file, against its metrics and its partition.

import { transformVector } from '../../columns/compute/transform-vector.js';
import { datumAt } from '../../columns/vector/datums.js';
import { columnById } from '../../columns/vector/layout.js';
import type { Vector } from '../../columns/vector/vector.js';
import { type DataFile, isDeletionVector, type ManifestEntry, type TableState } from '../../engine/metadata/model.js';
import { readDeletionVector } from '../../engine/read/delete-loader.js';
import { readColumns } from '../../engine/read/file-columns.js';
import { openFile } from '../../engine/read/open-file.js';
import { fieldAlong, mergeFields } from '../../engine/read/projection.js';
import { compareDatums, type Datum } from '../../spec/datum.js';
import { DELETE_FILE_PATH, DELETE_POS } from '../../spec/metadata-columns.js';
import { wrappedTruncations } from '../../spec/partition-limits.js';
import { isSingleValued, pathName } from '../../spec/schema.js';
import { currentSchema, findPathInHistory, specById, type TableMetadata } from '../../spec/table-metadata.js';
import { canTransform, exactResultType } from '../../spec/transforms.js';
import { type IcebergType, isOrdered, type NestedField } from '../../spec/types.js';
import { ValueRange } from './value-range.js';

type Path = readonly NestedField[];

export async function contentFaults(table: TableState, entry: ManifestEntry): Promise<string[]> {
  const { metadata } = table;
  const { file } = entry;
  if (isDeletionVector(file)) {
    // Decoding checks the checksum and the count.
    await readDeletionVector(table, file);
    return file.referencedDataFile ? [] : ['has a deletion vector that names no data file'];
  }
  const isPositions = file.content === 'position-deletes';
  const columns = (isPositions ? [[DELETE_FILE_PATH], [DELETE_POS]] : measuredPaths(metadata, file)).map((path) => ({
    path,
    field: path[path.length - 1],
    range: new ValueRange(),
  }));
  const partitions = file.content === 'data' ? partitionChecks(metadata, file) : [];
  const fields = mergeFields(
    isPositions ? [] : currentSchema(metadata).fields,
    [...columns, ...partitions].map(({ path }) => fieldAlong(path)),
  );
  // Opening checks the number of rows, and reading checks each page's checksum.
  for (const piece of (await openFile(table, file, fields)).pieces) {
    const batch = await readColumns(metadata, entry, piece, fields);
    for (const { field, range } of columns) measure(range, columnById(batch, fields, field.id), field.type);
    for (const { source, transform, range } of partitions) {
      const values = transformVector(transform, source.type, columnById(batch, fields, source.id));
      measure(range, values, exactResultType(transform, source.type));
    }
  }
  return [
    ...columns.flatMap(({ path, range }) => [...metricFaults(file, path, range)]),
    ...partitions
      .filter((check) => !holdsOnly(check.range, check.value, file.recordCount) && !hasWrapped(check))
      .map(({ name }) => `has rows that do not belong to its partition, by the field "${name}"`),
  ];
}

function measure(range: ValueRange, vector: Vector, type: IcebergType): void {
  for (let i = 0; i < vector.length; i++) range.add(datumAt(vector, type, i));
}

/** The columns, dropped ones included, of which the manifest says something that can be checked. */
function measuredPaths(metadata: TableMetadata, file: DataFile): Path[] {
  const metrics = [file.valueCounts, file.nullValueCounts, file.nanValueCounts, file.lowerBounds, file.upperBounds];
  const ids = new Set(
    metrics.flatMap((metric) => Array.from<readonly [number, unknown]>(metric ?? []).map(([id]) => id)),
  );
  return Array.from(ids, (id) => findPathInHistory(metadata, id)).filter(
    (path): path is Path => path !== undefined && isSingleValued(path) && isOrdered(path[path.length - 1].type),
  );
}

function partitionChecks(metadata: TableMetadata, file: DataFile) {
  return specById(metadata, file.specId).fields.flatMap(({ name, sourceId, transform }, index) => {
    const path = findPathInHistory(metadata, sourceId);
    const source = path?.at(-1);
    if (!path || !source || transform.kind === 'unknown' || transform.kind === 'void') return [];
    if (!canTransform(transform, source.type)) return [];
    return [{ name, path, source, transform, value: file.partition[index], range: new ValueRange() }];
  });
}

function holdsOnly({ nulls, nans, lowest, highest }: ValueRange, value: Datum | null, rows: number): boolean {
  if (value === null) return nulls === rows;
  if (Number.isNaN(value)) return nans === rows;
  return nulls + nans === 0 && [lowest, highest].every((end) => end === undefined || compareDatums(end, value) === 0);
}

/** Scans allow for a partition value that wrapped around, so it is no damage. */
function hasWrapped({ transform, source, range, value }: ReturnType<typeof partitionChecks>[number]): boolean {
  if (range.nulls > 0 || (typeof value !== 'number' && typeof value !== 'bigint')) return false;
  const isStoredSo = (exact: bigint) => {
    if (transform.kind === 'hour') return BigInt.asIntN(32, exact) === BigInt(value);
    if (transform.kind !== 'truncate') return false;
    const wrapped = wrappedTruncations(source.type, transform.width);
    return exact === BigInt(value) || wrapped.some((each) => each.exact === exact && each.stored === BigInt(value));
  };
  return isStoredSo(range.lowest as bigint) && isStoredSo(range.highest as bigint);
}

function* metricFaults(file: DataFile, path: Path, range: ValueRange): Generator<string> {
  const { id, type } = path[path.length - 1];
  const column = `column "${pathName(path)}"`;
  const counts: [string, number, number | undefined][] = [['NaNs', range.nans, file.nanValueCounts?.get(id)]];
  // Writers disagree on whether a null struct counts as a null of its fields.
  if (path.length === 1) {
    counts.push(['values', file.recordCount, file.valueCounts?.get(id)]);
    counts.push(['nulls', range.nulls, file.nullValueCounts?.get(id)]);
  }
  for (const [what, found, said] of counts) {
    if (said !== undefined && said !== found)
      yield `has ${found} ${what} in ${column}, where its manifest says ${said}`;
  }
  if (!range.liesWithin(type, file.lowerBounds?.get(id), file.upperBounds?.get(id)))
    yield `has values in ${column} outside the bounds that its manifest gives`;
}
