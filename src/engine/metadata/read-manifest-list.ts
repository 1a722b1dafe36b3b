import { type AvroFile, openAvro } from '../../formats/avro/container.js';
import { recordReader } from '../../formats/avro/decode.js';
import type { AvroType } from '../../formats/avro/schema.js';
import type { Snapshot } from '../../spec/snapshot.js';
import { mapConcurrently } from '../../support/concurrency.js';
import { CorruptFileError, inFile, UnsupportedFeatureError } from '../../support/errors.js';
import { oncePer } from '../../support/once-per.js';
import { wantedFields } from './field-readers.js';
import type { ManifestFile, TableState } from './model.js';
import { manifestFileFields, modelName, PARTITION_SUMMARY_FIELDS } from './schemas.js';

const FIELDS = manifestFileFields(3);
const [NAMES, SUMMARY_NAMES] = [FIELDS, PARTITION_SUMMARY_FIELDS].map((fields) => fields.map(modelName));
const readerOf = oncePer((schema: AvroType) => recordReader(schema, wantedFields(FIELDS)));

/** The manifests of a snapshot; none for a table that has no snapshot yet. */
export async function readManifestList(table: TableState, snapshot: Snapshot | undefined): Promise<ManifestFile[]> {
  if (!snapshot) return [];
  if (table.planner) throw manifestsWithheld(table.name);
  const location = snapshot.manifestList;
  if (location === undefined)
    return mapConcurrently(snapshot.manifests ?? [], 8, (path) => inlineManifest(table, snapshot, path));
  try {
    if (snapshot.unknownFields?.['key-id'])
      throw new UnsupportedFeatureError('it is encrypted, and encryption is not supported');
    const avro = await openAvro(await table.io.read(location));
    const read = readerOf(avro.schema);
    const manifests = avro.blocks.flatMap((block) =>
      avro.records(block, (reader) => manifestOf(read(reader), snapshot)),
    );
    if (couldBeCut(avro)) checkTotals(manifests, snapshot);
    return manifests;
  } catch (error) {
    throw inFile(error, 'manifest list', location);
  }
}

export function manifestsWithheld(tableName: string): Error {
  return new UnsupportedFeatureError(
    `This needs the manifests of ${tableName}, but its catalog plans its scans (scan-planning-mode is server). Scans and SQL queries work; for anything else, use the catalog's own engine.`,
  );
}

function named(names: readonly string[], values: readonly unknown[]): Record<string, unknown> {
  const record: Record<string, unknown> = {};
  for (let i = 0; i < names.length; i++) record[names[i]] = values[i];
  return record;
}

function manifestOf(values: unknown[], snapshot: Snapshot): ManifestFile {
  const manifest = named(NAMES, values);
  if (
    !manifest.manifestPath ||
    manifest.partitionSpecId === undefined ||
    ((manifest.content as number) ?? 0) >>> 1 !== 0
  ) {
    throw new CorruptFileError('an entry lacks a required field');
  }
  manifest.content = manifest.content === 1 ? 'deletes' : 'data';
  manifest.sequenceNumber ??= 0;
  manifest.minSequenceNumber ??= 0;
  manifest.addedSnapshotId ??= snapshot.snapshotId;
  manifest.partitions = (manifest.partitions as unknown[][] | undefined)?.map((summary) =>
    named(SUMMARY_NAMES, summary),
  );
  return manifest as unknown as ManifestFile;
}

/** A v1 snapshot may name its manifests itself, and then only their headers tell their specs. */
async function inlineManifest({ io }: TableState, snapshot: Snapshot, manifestPath: string): Promise<ManifestFile> {
  try {
    const bytes = await io.read(manifestPath);
    const partitionSpecId = Number((await openAvro(bytes)).header('partition-spec-id') ?? 0);
    const sequenceNumbers = { sequenceNumber: 0, minSequenceNumber: 0 };
    return {
      manifestPath,
      manifestLength: bytes.length,
      partitionSpecId,
      content: 'data',
      ...sequenceNumbers,
      addedSnapshotId: snapshot.snapshotId,
    };
  } catch (error) {
    throw inFile(error, 'manifest', manifestPath);
  }
}

/** Nothing records a list's length, so one that was cut between two blocks is still good Avro. */
function couldBeCut({ blocks }: AvroFile): boolean {
  return blocks.length !== 1 || blocks[0].count === 1 || blocks[0].count >= 100;
}

/** Some writers get one total wrong, so only a shortfall in both files and rows is taken for damage. */
function checkTotals(manifests: readonly ManifestFile[], { summary }: Snapshot): void {
  const totals = {
    data: [summary['total-data-files'], summary['total-records']].map(Number),
    deletes: [
      Number(summary['total-delete-files']),
      Number(summary['total-position-deletes']) + Number(summary['total-equality-deletes']),
    ],
  };
  for (const [content, [files, rows]] of Object.entries(totals)) {
    const sum = (count: (manifest: ManifestFile) => (number | undefined)[]) =>
      manifests
        .filter((manifest) => manifest.content === content)
        .flatMap(count)
        .reduce((a: number, b) => a + (b ?? Number.NaN), 0);
    const listed = sum((manifest) => [manifest.addedFilesCount, manifest.existingFilesCount]);
    if (listed < files && sum((manifest) => [manifest.addedRowsCount, manifest.existingRowsCount]) < rows) {
      throw new CorruptFileError(
        `it lists ${listed} ${content === 'data' ? 'data' : 'delete'} files, where its snapshot has ${files}`,
      );
    }
  }
}
