// The server reads, writes and deletes with its own rights, so a client may only name places inside the warehouse.
import { followLinks, isAbsolutePath } from '#platform/links';
import type { Snapshot } from '../../spec/snapshot.js';
import type { TableMetadata } from '../../spec/table-metadata.js';
import type { TableUpdate } from '../../spec/updates.js';
import type { ViewUpdate } from '../../spec/view-updates.js';
import type { FileIO, Properties } from '../../storage/file-io.js';
import { isLocal, joinLocation, localPath, pathBelow } from '../../storage/locations.js';
import { forbidden } from './http-errors.js';

/** `location`, `write.data.path`, `write.metadata.path`, `write.object-storage.path` and their like. */
const LOCATION_KEY = /^(location(_?uri)?|write\..*\.(path|location))$/i;

export class Warehouse {
  readonly location: string;
  readonly #database: string | undefined;

  /** `database` is the catalog's own file, which often lies in the warehouse and is no table's to name. */
  constructor(location: string, database: string | undefined) {
    this.location = location;
    this.#database = database;
  }

  /** Strictly inside: a table at the root would own every other table's files. */
  async contains(location: string): Promise<boolean> {
    if (/\p{Cc}/u.test(location) || location.split(/[/\\]/).some((part) => part === '..' || part === '.')) return false;
    const isBelow = (folder: string, path: string) => /[^/]/.test(pathBelow(folder, path) ?? '');
    if (!isLocal(location) || !isLocal(this.location)) return isBelow(this.location, location);
    if (!isAbsolutePath(localPath(location))) return false;
    const [root, path, database] = await Promise.all(
      [this.location, location, this.#database].map((each) => each && followLinks(localPath(each))),
    );
    if (!root || !path || path.replace(/-(wal|shm|journal)$/, '').toLowerCase() === database?.toLowerCase())
      return false;
    return isBelow(root, path);
  }

  async check(locations: Iterable<string | undefined>): Promise<void> {
    for (const location of new Set(locations)) {
      if (location === undefined || (await this.contains(location))) continue;
      throw forbidden(
        `The location ${JSON.stringify(location.slice(0, 500))} is not inside the warehouse. Give an absolute one below ${this.location}, with no ".." and no link that leads out.`,
      );
    }
  }

  async keepInside(locations: readonly string[]): Promise<string[]> {
    const inside: string[] = [];
    for (const location of locations) if (await this.contains(location)) inside.push(location);
    return inside;
  }

  /** The store, refusing whatever lies outside: for following the paths in files that clients wrote. */
  confine(io: FileIO): FileIO {
    const check = (location: string) => this.check([location]);
    return {
      cacheBytes: io.cacheBytes,
      read: (location, range) => check(location).then(() => io.read(location, range)),
      size: (location) => check(location).then(() => io.size(location)),
      write: (location, bytes) => check(location).then(() => io.write(location, bytes)),
      create: (location) => check(location).then(() => io.create(location)),
      delete: (locations) => this.check(locations).then(() => io.delete(locations)),
      deleteRefusal: io.deleteRefusal?.bind(io),
      async *list(folder) {
        await check(folder);
        yield* io.list(folder);
      },
    };
  }
}

export function locationsInProperties(properties: Properties): string[] {
  return Object.entries(properties).flatMap(([key, value]) => (LOCATION_KEY.test(key) ? [value] : []));
}

/** Where a table's or view's files go. The metadata folder is named too, as it could be a link. */
export function foldersOf({ location, properties = {} }: { location: string; properties?: Properties }): string[] {
  return [location, joinLocation(location, 'metadata'), ...locationsInProperties(properties)];
}

function locationsInSnapshot({ manifestList, manifests = [] }: Snapshot): (string | undefined)[] {
  return [manifestList, ...manifests];
}

export function locationsInUpdate(update: TableUpdate | ViewUpdate): (string | undefined)[] {
  if (update.action === 'set-location') return foldersOf(update);
  if (update.action === 'set-properties') return locationsInProperties(update.updates);
  if (update.action === 'add-snapshot') return locationsInSnapshot(update.snapshot);
  return 'statistics' in update ? [update.statistics.statisticsPath] : [];
}

export function locationsInMetadata(metadata: TableMetadata): (string | undefined)[] {
  return [
    foldersOf(metadata),
    metadata.snapshots.flatMap(locationsInSnapshot),
    metadata.metadataLog.map((entry) => entry.metadataFile),
    [...metadata.statistics, ...metadata.partitionStatistics].map((file) => file.statisticsPath),
  ].flat();
}
