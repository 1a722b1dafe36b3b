import type { TableHandle } from '../engine/change/commit/table-handle.js';
import type { SnapshotChoice } from '../engine/read/choose-snapshot.js';
import type { EntriesRow, FilesRow } from '../features/inspect/file-tables.js';
import type { HistoryRow, MetadataLogEntriesRow, RefsRow, SnapshotsRow } from '../features/inspect/log-tables.js';
import type { AllManifestsRow, ManifestsRow } from '../features/inspect/manifest-tables.js';
import type { MetadataRow, MetadataTableName } from '../features/inspect/metadata-tables.js';
import type { PartitionsRow } from '../features/inspect/partitions-table.js';
import type { PositionDeletesRow } from '../features/inspect/position-deletes-table.js';

/**
 * A table's metadata as rows, with the column names of Spark's metadata tables.
 *
 * @example
 * const files = await table.inspect.files({ ref: 'main' });
 */
export class Inspect {
  readonly #handle: TableHandle;

  constructor(handle: TableHandle) {
    this.#handle = handle;
  }

  /** Every retained snapshot. */
  snapshots(): Promise<SnapshotsRow[]> {
    return this.#rows('snapshots');
  }

  /** When each snapshot became current, and whether the current one descends from it. */
  history(): Promise<HistoryRow[]> {
    return this.#rows('history');
  }

  /** Branches and tags. */
  refs(): Promise<RefsRow[]> {
    return this.#rows('refs');
  }

  /** The metadata files that the table remembers, the current one last. */
  metadataLogEntries(): Promise<MetadataLogEntriesRow[]> {
    return this.#rows('metadata_log_entries');
  }

  /** A snapshot's manifests. */
  manifests(choice?: SnapshotChoice): Promise<ManifestsRow[]> {
    return this.#rows('manifests', choice);
  }

  /** The entries of a snapshot's manifests, deleted ones included. */
  entries(choice?: SnapshotChoice): Promise<EntriesRow[]> {
    return this.#rows('entries', choice);
  }

  /** A snapshot's data and delete files. */
  files(choice?: SnapshotChoice): Promise<FilesRow[]> {
    return this.#rows('files', choice);
  }

  dataFiles(choice?: SnapshotChoice): Promise<FilesRow[]> {
    return this.#rows('data_files', choice);
  }

  deleteFiles(choice?: SnapshotChoice): Promise<FilesRow[]> {
    return this.#rows('delete_files', choice);
  }

  /** A snapshot's rows, files and bytes in each partition. */
  partitions(choice?: SnapshotChoice): Promise<PartitionsRow[]> {
    return this.#rows('partitions', choice);
  }

  /** Each row that a snapshot's position delete files and deletion vectors remove. */
  positionDeletes(choice?: SnapshotChoice): Promise<PositionDeletesRow[]> {
    return this.#rows('position_deletes', choice);
  }

  /** The manifests of every retained snapshot, once for each snapshot that lists them. */
  allManifests(): Promise<AllManifestsRow[]> {
    return this.#rows('all_manifests');
  }

  allEntries(): Promise<EntriesRow[]> {
    return this.#rows('all_entries');
  }

  /** The files of every retained snapshot, once for each manifest that lists them. */
  allFiles(): Promise<FilesRow[]> {
    return this.#rows('all_files');
  }

  allDataFiles(): Promise<FilesRow[]> {
    return this.#rows('all_data_files');
  }

  allDeleteFiles(): Promise<FilesRow[]> {
    return this.#rows('all_delete_files');
  }

  async #rows<Name extends MetadataTableName>(name: Name, choice?: SnapshotChoice): Promise<MetadataRow<Name>[]> {
    const { state } = this.#handle;
    return (await import('../features/inspect/metadata-tables.js')).metadataRows(state, name, choice);
  }
}
