import { type AvroCodec, writeAvro } from '../../formats/avro/container.js';
import { avroSchemaOf, recordWriter } from '../../formats/avro/encode.js';
import { compareDatums, type Datum, datumToBytes } from '../../spec/datum.js';
import { specToJson } from '../../spec/partition-spec.js';
import type { Schema } from '../../spec/schema.js';
import { schemaToJson } from '../../spec/schema-json.js';
import {
  currentSchema,
  type FormatVersion,
  partitionFields,
  specById,
  type TableMetadata,
} from '../../spec/table-metadata.js';
import { choiceProperty } from '../../spec/table-properties.js';
import type { NestedField } from '../../spec/types.js';
import { ByteWriter } from '../../support/byte-writer.js';
import { concatBytes } from '../../support/bytes.js';
import { stringifyJson } from '../../support/json.js';
import { oncePer } from '../../support/once-per.js';
import {
  ENTRY_STATUSES,
  FILE_CONTENTS,
  type ManifestEntry,
  type ManifestFile,
  type PartitionSummary,
} from './model.js';
import { dataFileFields, entryFields, inVersion, manifestFileFields, modelName } from './schemas.js';

/** The snapshot that manifests are written for. */
export interface Stamp {
  readonly snapshotId: bigint;
  readonly sequenceNumber: number;
}

export type NewEntry = Omit<ManifestEntry, 'manifestPath'>;

interface Format {
  readonly schemaText: string;
  /** The model's names for the fields of a data file, or of a manifest. */
  readonly names: readonly string[];
  readonly write: ReturnType<typeof recordWriter>;
}

let lastEntryFormat: (Format & { key: string }) | undefined;

function entryFormatOf(partition: readonly NestedField[], version: FormatVersion): Format {
  const key = JSON.stringify([version, partition]);
  if (lastEntryFormat?.key === key) return lastEntryFormat;
  const fileFields = inVersion(dataFileFields(partition), version);
  const fields = inVersion(entryFields(fileFields, version), version);
  const schemaText = JSON.stringify(avroSchemaOf('manifest_entry', fields));
  lastEntryFormat = { key, schemaText, names: fileFields.map(modelName), write: recordWriter(fields) };
  return lastEntryFormat;
}

const textOf = oncePer((schema: Schema) => stringifyJson(schemaToJson(schema)));

/** Encodes entries, at least one, that are all of one spec, and all data or all deletes. */
export async function encodeManifest(
  metadata: TableMetadata,
  manifestPath: string,
  entries: readonly NewEntry[],
  { snapshotId, sequenceNumber }: Stamp,
): Promise<{ bytes: Uint8Array; manifest: ManifestFile }> {
  const version = metadata.formatVersion;
  const spec = specById(metadata, entries[0].file.specId);
  const content = entries[0].file.content === 'data' ? 'data' : 'deletes';
  const partition = partitionFields(metadata, spec);
  const { schemaText, names, write } = entryFormatOf(partition, version);
  const records = new ByteWriter(1024);
  for (const entry of entries) {
    const file: Record<string, unknown> = {
      ...entry.file,
      content: FILE_CONTENTS.indexOf(entry.file.content),
      blockSizeInBytes: 2 ** 26,
    };
    // What a new file can inherit is left out, as the spec asks.
    const own = (number: number | undefined) =>
      entry.status === 'added' && number === sequenceNumber ? undefined : number;
    const sequenceNumbers = version > 1 ? [own(entry.sequenceNumber), own(entry.fileSequenceNumber)] : [];
    write(records, [
      ENTRY_STATUSES.indexOf(entry.status),
      entry.snapshotId,
      ...sequenceNumbers,
      names.map((name) => file[name]),
    ]);
  }
  // Readers that take the spec from this header need a schema that has its source columns.
  const hasSources = (schema: Schema) => spec.fields.every((field) => schema.findField(field.sourceId));
  const schema =
    [currentSchema(metadata), ...metadata.schemas.toReversed()].find(hasSources) ?? currentSchema(metadata);
  const header = {
    'avro.schema': schemaText,
    schema: textOf(schema),
    'schema-id': String(schema.schemaId),
    'partition-spec': JSON.stringify(specToJson(spec).fields),
    'partition-spec-id': String(spec.specId),
    'format-version': String(version),
    content,
  };
  const bytes = await writeAvro(header, avroCodecOf(metadata), entries.length, records.finish());
  const live = entries.filter((entry) => entry.status !== 'deleted');
  const manifest: ManifestFile = {
    manifestPath,
    manifestLength: bytes.length,
    partitionSpecId: spec.specId,
    content,
    sequenceNumber,
    minSequenceNumber: live.reduce((least, entry) => Math.min(least, entry.sequenceNumber), sequenceNumber),
    addedSnapshotId: snapshotId,
    ...countsOf(entries),
    partitions: partition.map((field, index) =>
      summarize(
        field,
        entries.map((entry) => entry.file.partition[index]),
      ),
    ),
  };
  return { bytes, manifest };
}

export function countsOf(entries: readonly NewEntry[]): Partial<ManifestFile> {
  const counts: Record<string, number> = {};
  for (const status of ENTRY_STATUSES) {
    const matching = entries.filter((entry) => entry.status === status);
    counts[`${status}FilesCount`] = matching.length;
    counts[`${status}RowsCount`] = matching.reduce((sum, entry) => sum + entry.file.recordCount, 0);
  }
  return counts;
}

function summarize({ type }: NestedField, values: readonly (Datum | null)[]): PartitionSummary {
  const ordered = values.filter((value): value is Datum => value !== null && !Number.isNaN(value));
  const bound = (sign: number) => {
    if (ordered.length === 0) return undefined;
    const extreme = ordered.reduce((a, b) => (compareDatums(b, a) * sign > 0 ? b : a));
    return datumToBytes(type, extreme === 0 ? sign * 0 : extreme);
  };
  return {
    containsNull: values.includes(null),
    containsNan: values.some(Number.isNaN),
    lowerBound: bound(-1),
    upperBound: bound(1),
  };
}

function avroCodecOf({ properties }: TableMetadata): AvroCodec {
  const codecs = {
    gzip: 'deflate',
    deflate: 'deflate',
    zstd: 'zstandard',
    snappy: 'snappy',
    uncompressed: 'null',
    null: 'null',
  } as const;
  return codecs[choiceProperty(properties, 'write.avro.compression-codec')];
}

interface ListFormat extends Format {
  /** Most manifests are carried from one list to the next, and are encoded only for the first. */
  readonly records: WeakMap<ManifestFile, Uint8Array>;
}

const listFormats = new Map<FormatVersion, ListFormat>();

function listFormatOf(version: FormatVersion): ListFormat {
  let format = listFormats.get(version);
  if (!format) {
    const fields = inVersion(manifestFileFields(version), version);
    const schemaText = JSON.stringify(avroSchemaOf('manifest_file', fields));
    format = { schemaText, names: fields.map(modelName), write: recordWriter(fields), records: new WeakMap() };
    listFormats.set(version, format);
  }
  return format;
}

function recordOf(manifest: ManifestFile, { names, write, records }: ListFormat): Uint8Array {
  const known = records.get(manifest);
  if (known) return known;
  const partitions = manifest.partitions?.map((each) => [
    each.containsNull,
    each.containsNan,
    each.lowerBound,
    each.upperBound,
  ]);
  const values: Record<string, unknown> = { ...manifest, content: manifest.content === 'data' ? 0 : 1, partitions };
  const writer = new ByteWriter();
  write(
    writer,
    names.map((name) => values[name]),
  );
  records.set(manifest, writer.finish());
  return writer.finish();
}

export function encodeManifestList(
  metadata: TableMetadata,
  manifests: readonly ManifestFile[],
  snapshot: Stamp & { readonly parentSnapshotId?: bigint; readonly firstRowId?: bigint },
): Promise<Uint8Array> {
  const version = metadata.formatVersion;
  const format = listFormatOf(version);
  const records = concatBytes(manifests.map((manifest) => recordOf(manifest, format)));
  const header = {
    'avro.schema': format.schemaText,
    'snapshot-id': String(snapshot.snapshotId),
    'parent-snapshot-id': String(snapshot.parentSnapshotId ?? null),
    ...(version > 1 && { 'sequence-number': String(snapshot.sequenceNumber) }),
    ...(version > 2 && { 'first-row-id': String(snapshot.firstRowId) }),
    'format-version': String(version),
  };
  return writeAvro(header, avroCodecOf(metadata), manifests.length, records);
}
