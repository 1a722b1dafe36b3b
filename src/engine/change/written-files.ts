// Files written in many processes and committed once. A description carries a manifest, which loses nothing as text.

import type { Snapshot } from '../../spec/snapshot.js';
import { MemoryFileIO } from '../../storage/memory-file-io.js';
import { fromBase64, toBase64 } from '../../support/bytes.js';
import { mapConcurrently } from '../../support/concurrency.js';
import { CorruptFileError, inFile, ValidationError } from '../../support/errors.js';
import type { DataFile, ManifestFile, TableState } from '../metadata/model.js';
import { readManifest } from '../metadata/read-manifest.js';
import { encodeManifest } from '../metadata/write-manifest.js';
import { appendExistingFiles } from './add-files.js';
import { checkStillFits, writeNewFiles } from './append.js';
import type { Operation } from './commit/operation.js';
import type { WriteOptions } from './write-options.js';

/** Data files that are written but not committed. It survives `JSON.stringify`; treat it as a whole. */
export interface WrittenFiles {
  readonly tableUuid: string;
  readonly schemaId: number;
  readonly specId: number;
  readonly filePaths: readonly string[];
  readonly recordCount: number;
  /** Base64; empty if there are no files. */
  readonly manifest: string;
}

const NO_STAMP = { snapshotId: 0n, sequenceNumber: 0 };
const DESCRIPTION = 'memory://description/of-written-files';

export async function writeFiles(table: TableState, data: unknown, options: WriteOptions): Promise<WrittenFiles> {
  const { metadata } = table;
  const { files } = await writeNewFiles(table, data, options);
  const entries = files.map((file) => ({ ...NO_STAMP, status: 'added', fileSequenceNumber: 0, file }) as const);
  return {
    tableUuid: metadata.tableUuid,
    schemaId: metadata.currentSchemaId,
    specId: metadata.defaultSpecId,
    filePaths: files.map((file) => file.filePath),
    recordCount: files.reduce((sum, file) => sum + file.recordCount, 0),
    manifest: files.length > 0 ? toBase64((await encodeManifest(metadata, DESCRIPTION, entries, NO_STAMP)).bytes) : '',
  };
}

export async function prepareCommitFiles(
  table: TableState,
  written: readonly WrittenFiles[],
  options: WriteOptions,
): Promise<Operation<Snapshot>> {
  if (!Array.isArray(written)) throw new ValidationError('commitFiles takes an array of what writeFiles resolved to.');
  const files = (await mapConcurrently(written, 1, (each) => filesOf(table, each))).flat();
  await mapConcurrently(files, 32, async ({ filePath, fileSizeInBytes }) => {
    const size = await table.io.size(filePath).catch((error) => Promise.reject(inFile(error, 'data file', filePath)));
    if (size !== fileSizeInBytes)
      throw new CorruptFileError(`The data file ${filePath} has ${size} bytes, where ${fileSizeInBytes} were written.`);
  });
  return appendExistingFiles(table, files, options);
}

async function filesOf(table: TableState, written: WrittenFiles): Promise<DataFile[]> {
  if (typeof written?.manifest !== 'string')
    throw new ValidationError('commitFiles takes an array of what writeFiles resolved to.');
  if (written.tableUuid !== table.metadata.tableUuid)
    throw new ValidationError(`These files were written for another table than ${table.name}.`);
  if (written.manifest === '') return [];
  const io = new MemoryFileIO();
  await io.write(DESCRIPTION, fromBase64(written.manifest));
  const manifest: ManifestFile = {
    manifestPath: DESCRIPTION,
    manifestLength: 0,
    partitionSpecId: written.specId,
    content: 'data',
    sequenceNumber: 0,
    minSequenceNumber: 0,
    addedSnapshotId: 0n,
  };
  const files = (await readManifest({ ...table, io }, manifest)).map((entry) => entry.file);
  if (files.length !== written.filePaths?.length)
    throw new ValidationError('A description of written files is incomplete.');
  checkStillFits({ ...table, metadata: { ...table.metadata, currentSchemaId: written.schemaId } }, files, table);
  return files;
}
