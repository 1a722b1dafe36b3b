import type { TableHandle } from '../commit/table-handle.js';
import type { MetadataRow, MetadataTableName } from '../inspect/metadata-tables.js';
import type { SnapshotChoice } from '../scan/choose-snapshot.js';

type Rows<Name extends MetadataTableName> = Promise<MetadataRow<Name>[]>;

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
  snapshots(): Rows<'snapshots'> {
    return this.#rows('snapshots');
  }

  /** When each snapshot became current, and whether the current one descends from it. */
  history(): Rows<'history'> {
    return this.#rows('history');
  }

  /** Branches and tags. */
  refs(): Rows<'refs'> {
    return this.#rows('refs');
  }

  /** The metadata files that the table remembers, the current one last. */
  metadataLogEntries(): Rows<'metadata_log_entries'> {
    return this.#rows('metadata_log_entries');
  }

  /** A snapshot's manifests. */
  manifests(choice?: SnapshotChoice): Rows<'manifests'> {
    return this.#rows('manifests', choice);
  }

  /** The entries of a snapshot's manifests, deleted ones included. */
  entries(choice?: SnapshotChoice): Rows<'entries'> {
    return this.#rows('entries', choice);
  }

  /** A snapshot's data and delete files. */
  files(choice?: SnapshotChoice): Rows<'files'> {
    return this.#rows('files', choice);
  }

  dataFiles(choice?: SnapshotChoice): Rows<'data_files'> {
    return this.#rows('data_files', choice);
  }

  deleteFiles(choice?: SnapshotChoice): Rows<'delete_files'> {
    return this.#rows('delete_files', choice);
  }

  /** A snapshot's rows, files and bytes in each partition. */
  partitions(choice?: SnapshotChoice): Rows<'partitions'> {
    return this.#rows('partitions', choice);
  }

  /** Each row that a snapshot's position delete files and deletion vectors remove. */
  positionDeletes(choice?: SnapshotChoice): Rows<'position_deletes'> {
    return this.#rows('position_deletes', choice);
  }

  /** The manifests of every retained snapshot, once for each snapshot that lists them. */
  allManifests(): Rows<'all_manifests'> {
    return this.#rows('all_manifests');
  }

  allEntries(): Rows<'all_entries'> {
    return this.#rows('all_entries');
  }

  /** The files of every retained snapshot, once for each manifest that lists them. */
  allFiles(): Rows<'all_files'> {
    return this.#rows('all_files');
  }

  allDataFiles(): Rows<'all_data_files'> {
    return this.#rows('all_data_files');
  }

  allDeleteFiles(): Rows<'all_delete_files'> {
    return this.#rows('all_delete_files');
  }

  async #rows<Name extends MetadataTableName>(name: Name, choice?: SnapshotChoice): Rows<Name> {
    const { state } = this.#handle;
    return (await import('../inspect/metadata-tables.js')).metadataRows(state, name, choice);
  }
}
