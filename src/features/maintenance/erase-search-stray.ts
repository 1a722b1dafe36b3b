import { FALSE } from '../../engine/expressions/expression.js';
import type { DataFile, ManifestEntry, ManifestFile, TableState } from '../../engine/metadata/model.js';
import { readManifest } from '../../engine/metadata/read-manifest.js';
import { readManifestList } from '../../engine/metadata/read-manifest-list.js';
import { residualOfFile } from '../../engine/read/prune-files.js';
import { ParquetFile } from '../../formats/parquet/reader.js';
import { Snapshot } from '../../spec/snapshot.js';
import { defaultSpec } from '../../spec/table-metadata.js';
import type { FileInfo } from '../../storage/file-io.js';
import { AbortError, NoSuchFileError } from '../../support/errors.js';
import type { MatchFinder } from './erase-search.js';

/** Whether a file that no snapshot refers to may hold a matching row, or values of one. */
export async function mayHoldMatch(
  table: TableState,
  { location, size }: FileInfo,
  finder: MatchFinder,
): Promise<boolean> {
  const { metadata } = table;
  if (size === 0) return false;
  try {
    if (/-m\d+\.avro$/.test(location)) {
      const inline = new Snapshot({
        snapshotId: 0n,
        sequenceNumber: 0,
        timestampMs: 0,
        summary: {},
        manifests: [location],
      });
      const entries = await readManifest(table, (await readManifestList(table, inline))[0] as ManifestFile);
      return entries.some(({ file }) => residualOfFile(finder.filter, metadata, file) !== FALSE);
    }
    if (!location.endsWith('.parquet') || location.endsWith('-deletes.parquet')) return finder.isMentionedIn(location);
    const { specId, fields } = defaultSpec(metadata);
    const file: DataFile = {
      content: 'data',
      filePath: location,
      fileFormat: 'PARQUET',
      specId,
      partition: fields.map(() => null),
      recordCount: (await ParquetFile.open(table.io, location, size)).rowCount,
      fileSizeInBytes: size,
    };
    const entry: ManifestEntry = {
      status: 'added',
      snapshotId: 0n,
      sequenceNumber: 0,
      fileSequenceNumber: 0,
      file,
      manifestPath: '',
    };
    return (await finder.countIn(table, entry, finder.filter)) > 0;
  } catch (error) {
    if (error instanceof AbortError) throw error;
    // What cannot be read cannot be cleared.
    return !(error instanceof NoSuchFileError);
  }
}
