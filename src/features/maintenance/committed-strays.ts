import { unlessUnreadable } from '../../engine/metadata/claims.js';
import type { TableState } from '../../engine/metadata/model.js';
import { distinctManifests, manifestEntries } from '../../engine/metadata/walk.js';
import { Snapshot } from '../../spec/snapshot.js';
import type { TableMetadata } from '../../spec/table-metadata.js';
import type { FileInfo } from '../../storage/file-io.js';
import { canonicalLocation, fileName } from '../../storage/locations.js';
import type { DeletedFile } from './delete-files.js';
import { statisticsFiles } from './reachable-files.js';

/**
 * The strays that were once committed, and so belong to no running write: those that an interrupted job, an expiry
 * that deletes nothing, or a relocation left behind.
 */
export class CommittedStrays {
  readonly files = new Map<string, DeletedFile>();
  readonly #table: TableState;
  readonly #strays: Map<string, FileInfo>;

  constructor(table: TableState, strays: readonly FileInfo[]) {
    this.#table = table;
    this.#strays = new Map(strays.map((file) => [identityOf(file.location), file]));
  }

  async add(metadata: TableMetadata): Promise<void> {
    const table = { ...this.#table, metadata };
    for (const { location } of statisticsFiles(metadata)) this.#claim('statistics', location);
    const snapshots = metadata.snapshots.flatMap((snapshot) => {
      const manifestList = this.#claim('manifest-list', snapshot.manifestList ?? '');
      return manifestList ? [new Snapshot({ ...snapshot, manifestList })] : [];
    });
    const manifests = (await distinctManifests(table, snapshots, unlessUnreadable)).flatMap((manifest) => {
      const manifestPath = this.#claim('manifest', manifest.manifestPath);
      return manifestPath ? [{ ...manifest, manifestPath }] : [];
    });
    for await (const entries of manifestEntries(table, manifests, unlessUnreadable))
      for (const { file } of entries) this.#claim(file.content === 'data' ? 'data' : 'deletes', file.filePath);
  }

  /** Where the file is, if it is a stray that was not claimed before. */
  #claim(kind: DeletedFile['kind'], recorded: string): string | undefined {
    const stray = this.#strays.get(identityOf(recorded));
    if (!stray || this.files.has(stray.location)) return undefined;
    this.files.set(stray.location, { kind, location: stray.location, size: stray.size });
    return stray.location;
  }
}

/** The name of a manifest, a list or a delete file is unique, and finds it after a relocation too. */
function identityOf(location: string): string {
  const name = fileName(location);
  return /[0-9a-f]{12}.*(\.avro|-deletes\.\w+)$/.test(name) ? name : canonicalLocation(location);
}
