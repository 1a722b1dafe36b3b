import { openAvro } from '../../formats/avro/container.js';
import { type Reader, recordReader } from '../../formats/avro/decode.js';
import type { AvroType } from '../../formats/avro/schema.js';
import type { Datum } from '../../spec/datum.js';
import { partitionFields, specById } from '../../spec/table-metadata.js';
import type { NestedField } from '../../spec/types.js';
import { CorruptFileError, inFile, UnsupportedFeatureError } from '../../support/errors.js';
import { wantedFields } from './field-readers.js';
import {
  type DataFile,
  ENTRY_STATUSES,
  FILE_CONTENTS,
  type ManifestEntry,
  type ManifestFile,
  type TableState,
} from './model.js';
import { writtenSchema } from './prefixed-fixed.js';
import { dataFileFields, entryFields } from './schemas.js';

/** Every entry of a manifest, deleted ones included. Schemas and specs come from the table, not from the file's header. */
export async function readManifest({ io, metadata }: TableState, manifest: ManifestFile): Promise<ManifestEntry[]> {
  try {
    if (manifest.keyMetadata?.length)
      throw new UnsupportedFeatureError('it is encrypted, and encryption is not supported');
    const bytes = await io.read(manifest.manifestPath);
    const avro = await openAvro(bytes);
    const partition = partitionFields(metadata, specById(metadata, manifest.partitionSpecId));
    const read = entryReader(writtenSchema(avro, partition), partition);
    const toEntry = entryMaker(manifest);
    const entries = avro.blocks.flatMap((block) => avro.records(block, (reader) => toEntry(read(reader))));
    // A file that was cut between two blocks is still good Avro.
    const listed =
      (manifest.addedFilesCount ?? 0) + (manifest.existingFilesCount ?? 0) + (manifest.deletedFilesCount ?? 0);
    if (bytes.length < manifest.manifestLength && (entries.length < listed || manifest.addedFilesCount === undefined)) {
      throw new CorruptFileError(
        `it has ${bytes.length} bytes, where the manifest list says ${manifest.manifestLength}`,
      );
    }
    return entries;
  } catch (error) {
    throw inFile(error, 'manifest', manifest.manifestPath);
  }
}

const lastReaders = new WeakMap<AvroType, { partition: string; read: Reader<unknown[]> }>();

/** Composing a reader takes longer than reading a small manifest. */
function entryReader(schema: AvroType, fields: readonly NestedField[]): Reader<unknown[]> {
  const partition = JSON.stringify(fields);
  let last = lastReaders.get(schema);
  if (last?.partition !== partition) {
    last = { partition, read: recordReader(schema, wantedFields(entryFields(dataFileFields(fields), 3))) };
    lastReaders.set(schema, last);
  }
  return last.read;
}

export async function readLiveEntries(table: TableState, manifest: ManifestFile): Promise<ManifestEntry[]> {
  return (await readManifest(table, manifest)).filter((entry) => entry.status !== 'deleted');
}

/** Applies the spec's inheritance of snapshot ids, sequence numbers and row ids. */
function entryMaker(manifest: ManifestFile): (values: unknown[]) => ManifestEntry {
  let nextRowId = manifest.firstRowId;
  return ([statusCode, snapshotId, sequenceNumber, fileSequenceNumber, fields]) => {
    const status = ENTRY_STATUSES[statusCode as number];
    if (!status || !fields) throw new CorruptFileError('an entry has no status or no file');
    const values = fields as unknown[];
    if (nextRowId !== undefined && values[17] === undefined && status !== 'deleted') {
      values[17] = nextRowId;
      nextRowId += BigInt(values[4] as number);
    }
    const file = fileOf(values, manifest.partitionSpecId);
    if ((file.content === 'data') !== (manifest.content === 'data'))
      throw new CorruptFileError('it mixes data and delete files');
    return {
      status,
      snapshotId: (snapshotId as bigint | undefined) ?? manifest.addedSnapshotId,
      sequenceNumber: (sequenceNumber as number | undefined) ?? manifest.sequenceNumber,
      fileSequenceNumber:
        (fileSequenceNumber as number | undefined) ??
        (status === 'added' || manifest.sequenceNumber === 0 ? manifest.sequenceNumber : undefined),
      file,
      manifestPath: manifest.manifestPath,
    };
  };
}

/** `values` is in the order of `dataFileFields`. */
function fileOf(values: unknown[], specId: number): DataFile {
  const content = FILE_CONTENTS[(values[0] as number | undefined) ?? 0];
  if (!content || !values[1] || !values[2] || values[4] === undefined || values[5] === undefined) {
    throw new CorruptFileError('an entry lacks a required field');
  }
  return {
    content,
    filePath: values[1],
    fileFormat: (values[2] as string).toUpperCase(),
    specId,
    partition: Array.from((values[3] ?? []) as (Datum | undefined)[], (value) => value ?? null),
    recordCount: values[4],
    fileSizeInBytes: values[5],
    columnSizes: values[7],
    valueCounts: values[8],
    nullValueCounts: values[9],
    nanValueCounts: values[10],
    lowerBounds: values[11],
    upperBounds: values[12],
    keyMetadata: values[13],
    splitOffsets: values[14],
    equalityIds: values[15],
    sortOrderId: values[16],
    firstRowId: values[17],
    referencedDataFile: values[18],
    contentOffset: values[19],
    contentSizeInBytes: values[20],
  } as unknown as DataFile;
}
