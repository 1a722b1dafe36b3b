// The manifest entry of a Parquet file that something else wrote.
import { evolveBatch } from '../../columns/convert/evolve.js';
import { columnById, emptyBatch } from '../../columns/vector/layout.js';
import { nullCount } from '../../columns/vector/vector.js';
import { leavesOf, NO_ID, type ParquetField, selectFields, withMappedIds } from '../../formats/parquet/file-schema.js';
import { chunkStart } from '../../formats/parquet/metadata.js';
import { ParquetFile } from '../../formats/parquet/reader.js';
import { summaryOfChunk } from '../../formats/parquet/statistics.js';
import { type ColumnSummary, mergeSummaries, NO_VALUES } from '../../formats/parquet/summary.js';
import type { Datum } from '../../spec/datum.js';
import type { NameMapping } from '../../spec/name-mapping.js';
import type { PartitionField, PartitionTuple } from '../../spec/partition-spec.js';
import { type AnySchema, Schema } from '../../spec/schema.js';
import { currentSchema, defaultSpec, type TableMetadata } from '../../spec/table-metadata.js';
import { childFields, fractionDigits, type IcebergType, type NestedField, typeToString } from '../../spec/types.js';
import { InvalidDataError, inFile, ValidationError } from '../../support/errors.js';
import { positionOf } from '../expressions/literals.js';
import type { DataFile, TableState } from '../metadata/model.js';
import { metricsOf } from './metrics.js';
import { Partitioner } from './partitioner.js';
import { metricsModes } from './settings.js';

/** A file that is sound, but does not fit the table. */
class Misfit extends Error {}

export async function describeParquetFile(
  { io, metadata, name }: TableState,
  location: string,
  mapping: NameMapping,
): Promise<{ file: DataFile; hasIds: boolean }> {
  try {
    const fileSizeInBytes = await io.size(location);
    const parquet = await ParquetFile.open(io, location, fileSizeInBytes);
    const schema = currentSchema(metadata);
    const hasIds = parquet.fields.some((field) => field.id !== NO_ID);
    const stored = hasIds ? parquet.fields : withMappedIds(parquet.fields, mapping);
    checkColumns(stored, schema.fields, hasIds ? metadata : undefined);
    const fields = selectFields(stored, schema.fields);
    const summaries = summariesOf(parquet, fields, schema);
    const partition = await partitionOf(parquet, fields, metadata, location);
    await checkRequired(parquet, fields, metadata, summaries);
    const file: DataFile = {
      content: 'data',
      filePath: location,
      fileFormat: 'PARQUET',
      specId: metadata.defaultSpecId,
      partition,
      recordCount: parquet.rowCount,
      fileSizeInBytes,
      ...metricsOf(summaries, schema, metricsModes(metadata)),
      splitOffsets: parquet.footer.rowGroups
        .map((group) => chunkStart(group.columns[0].metadata))
        .sort((a, b) => a - b),
    };
    return { file, hasIds };
  } catch (error) {
    if (error instanceof Misfit)
      throw new ValidationError(`${location} cannot be added to ${name}: ${error.message}. Import its rows instead.`);
    throw inFile(error, 'Parquet file', location);
  }
}

/** `numberedFor` is given where the file has ids of its own, which may be those of some other table. */
function checkColumns(
  stored: readonly ParquetField[],
  wanted: readonly NestedField[],
  numberedFor: TableMetadata | undefined,
): void {
  for (const field of stored) {
    const target = wanted.find(({ id }) => id === field.id);
    if (!target) throw new Misfit(`the table has no column like its "${field.name}"`);
    const plain = (text: string | undefined) => text?.replace(/_x[0-9A-F]{2,4}|[^a-zA-Z0-9]/g, '').toLowerCase();
    if (
      numberedFor &&
      !numberedFor.schemas.some((schema) => plain(schema.findField(field.id)?.name) === plain(field.name))
    ) {
      throw new Misfit(`its "${field.name}" has field id ${field.id}, which is "${target.name}" in the table`);
    }
    if (!field.leaf && field.type.kind === target.type.kind && target.type.kind !== 'variant') {
      const isStruct = target.type.kind === 'struct';
      const children = field.children.map((child, index) =>
        isStruct ? child : { ...child, id: childFields(target.type)[index].id },
      );
      checkColumns(children, childFields(target.type), numberedFor);
    } else if (!isReadableAs(selectFields([field], [target])[0] ?? field, target)) {
      throw new Misfit(`its "${field.name}" is a ${typeToString(field.type)}, not a ${typeToString(target.type)}`);
    }
  }
}

/** Stricter than reading is: no digit may be lost, and no bare number may become a date. */
function isReadableAs(field: ParquetField, target: NestedField): boolean {
  const [from, to]: IcebergType[] = [field.type, target.type];
  if (from.kind === 'decimal' && to.kind === 'decimal' && from.precision > to.precision) return false;
  if (fractionDigits(from) > fractionDigits(to) || (to.kind === 'unknown' && from.kind !== 'unknown')) return false;
  if (
    (from.kind === 'int' || from.kind === 'long') !== (to.kind === 'int' || to.kind === 'long') &&
    from.kind !== 'unknown'
  )
    return false;
  try {
    evolveBatch(emptyBatch([field]), [field], [target]);
    return true;
  } catch {
    return false;
  }
}

function summariesOf(
  parquet: ParquetFile,
  fields: readonly ParquetField[],
  schema: AnySchema,
): Map<number, ColumnSummary> {
  const summaries = new Map<number, ColumnSummary>();
  for (const leaf of fields.flatMap(leavesOf)) {
    const type = schema.findField(leaf.id)?.type;
    if (!type) continue;
    const hasTypeOrder = parquet.source.footer.hasTypeOrder(leaf);
    const chunks = parquet.footer.rowGroups.map((_, group) =>
      summaryOfChunk(leaf, type, parquet.chunk(group, leaf).metadata, hasTypeOrder),
    );
    summaries.set(leaf.id, chunks.reduce(mergeSummaries, NO_VALUES));
  }
  return summaries;
}

/** Many writers call every column optional, so it is the nulls themselves that count. */
async function checkRequired(
  parquet: ParquetFile,
  fields: readonly ParquetField[],
  metadata: TableMetadata,
  summaries: ReadonlyMap<number, ColumnSummary>,
): Promise<void> {
  const present = new Schema(fields);
  const isPartition = (id: number) => defaultSpec(metadata).fields.some((field) => field.sourceId === id);
  const visit = async (wanted: readonly NestedField[], parent: NestedField | undefined) => {
    for (const { id, name, required, initialDefault, type } of wanted) {
      const found = present.findField(id);
      if (required && !found && initialDefault === undefined && !isPartition(id))
        throw new Misfit(`it lacks the required column "${name}"`);
      if (found && required && !found.required && summaries.get(id)?.nullCount !== 0) {
        const column = fields.filter((field) => field.id === present.findPath(id)?.[0].id);
        for await (const batch of parquet.batches(column)) {
          const nullsOf = (field: number | undefined) =>
            field === undefined ? 0 : nullCount(columnById(batch, column, field));
          if (nullsOf(id) > nullsOf(parent?.id)) throw new Misfit(`it has nulls in the required column "${name}"`);
        }
      }
      if (found && type.kind === 'struct') await visit(type.fields, found);
    }
  };
  await visit(currentSchema(metadata).fields, undefined);
}

/** Read from the rows, as statistics cannot tell a bucket. A column that the file lacks comes from its path, as in Hive. */
async function partitionOf(
  parquet: ParquetFile,
  fields: readonly ParquetField[],
  metadata: TableMetadata,
  location: string,
): Promise<PartitionTuple> {
  const [schema, spec, present] = [currentSchema(metadata), defaultSpec(metadata), new Schema(fields)];
  const stored = spec.fields.filter(
    ({ sourceId, transform }) => transform.kind === 'void' || present.findField(sourceId),
  );
  const sources = new Schema(
    schema.fields.filter(({ id }) => stored.some(({ sourceId }) => schema.findPath(sourceId)?.[0].id === id)),
  );
  const partitioner = new Partitioner({ ...spec, fields: stored }, sources);
  const columns = selectFields(fields, sources.fields);
  for await (const batch of stored.length > 0 ? parquet.batches(columns) : []) {
    partitioner.assign(evolveBatch(batch, columns, sources.fields));
    if (partitioner.partitions.length > 1) throw new Misfit('it has rows of more than one partition');
  }
  return spec.fields.map((field) =>
    stored.includes(field)
      ? (partitioner.partitions[0]?.[stored.indexOf(field)] ?? null)
      : valueInPath(field, schema, location),
  );
}

function valueInPath({ name, sourceId, transform }: PartitionField, schema: AnySchema, location: string): Datum | null {
  const source = schema.findField(sourceId) as NestedField;
  const folder = location
    .split('/')
    .slice(0, -1)
    .findLast((part) => part.startsWith(`${name}=`));
  if (transform.kind !== 'identity' || !folder)
    throw new Misfit(`it lacks "${source.name}", which the table is partitioned by`);
  const text = folder.slice(name.length + 1);
  try {
    if (text === '__HIVE_DEFAULT_PARTITION__' && !source.required) return null;
    const position = positionOf(source.type, decodeURIComponent(text));
    if (position !== 'below-all' && 'at' in position) return position.at;
  } catch (error) {
    if (!(error instanceof InvalidDataError || error instanceof URIError)) throw error;
  }
  throw new Misfit(`its folder ${folder} holds no ${typeToString(source.type)}`);
}
