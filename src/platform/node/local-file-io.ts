import type { Dirent } from 'node:fs';
import type { ByteRange, FileInfo, FileIO, OutputFile } from '../../storage/file-io.js';
import { joinLocation, localPath } from '../../storage/locations.js';
import { allocate } from '../../support/bytes.js';
import { handledLater, mapConcurrently, settleAll } from '../../support/concurrency.js';
import { CorruptFileError, NoSuchFileError } from '../../support/errors.js';
import { codeOf, diskError, isMissing } from './disk-errors.js';
import { QuickCalls, SMALL_BYTES } from './quick-calls.js';

const fs = process.getBuiltinModule('node:fs');
const { dirname } = process.getBuiltinModule('node:path');

/** A system call on Node's thread pool. Plain descriptors cost a third of what a `FileHandle` does. */
function call<T = void>(start: (done: (error: Error | null, result?: T) => void) => void): Promise<T> {
  return new Promise((resolve, reject) => start((error, result) => (error ? reject(error) : resolve(result as T))));
}

const open = (path: string, flags: string) => call<number>((done) => fs.open(path, flags, done));

const [reads, creations, writes, deletions] = Array.from({ length: 4 }, () => new QuickCalls());

const stat = (path: string) => reads.make((isInPlace) => (isInPlace ? fs.statSync(path) : fs.promises.stat(path)));
const create = (path: string) =>
  creations.make((isInPlace) => (isInPlace ? fs.openSync(path, 'wx') : open(path, 'wx')));

/** The local disk. A write resolves once the file and its name have been synced. */
export class LocalFileIO implements FileIO {
  read(location: string, range?: ByteRange): Promise<Uint8Array> {
    return attempt('read', location, () =>
      reads.make(async (isInPlace) => {
        const path = localPath(location);
        const descriptor = isInPlace ? fs.openSync(path, 'r') : await open(path, 'r');
        try {
          const wanted = range ?? { offset: 0, length: fs.fstatSync(descriptor).size };
          return await readRange(descriptor, wanted, location, isInPlace && wanted.length <= SMALL_BYTES);
        } finally {
          fs.closeSync(descriptor);
        }
      }),
    );
  }

  size(location: string): Promise<number> {
    return attempt('read', location, async () => {
      const stats = await stat(localPath(location));
      if (!stats.isFile()) throw new NoSuchFileError(`${location} is not a file.`);
      return stats.size;
    });
  }

  async write(location: string, bytes: Uint8Array): Promise<void> {
    const file = await this.create(location);
    try {
      await file.write([bytes]);
      await file.close();
    } catch (error) {
      await file.abort();
      throw error;
    }
  }

  async create(location: string): Promise<OutputFile> {
    const path = localPath(location);
    let descriptor = await attempt('create', location, () => openNew(path));
    const order = ++filesCreated;
    let [unsynced, earlySyncs] = [0, Promise.resolve()];
    // The number may soon be another file's, so it is closed exactly once.
    const release = () => {
      const last = descriptor;
      descriptor = -1;
      if (last >= 0) fs.closeSync(last);
    };
    return {
      keepsNoParts: true,
      isReadableUnclosed: true,
      write: (parts) =>
        attempt('write', location, async () => {
          unsynced += await writeAll(descriptor, parts);
          if (unsynced < EARLY_SYNC_BYTES || isSyncingEarly) return;
          unsynced = 0;
          // The system reports a failure only once, so it is kept for `close`.
          earlySyncs = handledLater(settleAll<unknown>([earlySyncs, syncEarly(descriptor)]).then(() => {}));
        }),
      close: () =>
        attempt('write', location, async () => {
          const synced = [earlySyncs, call((done) => fs.fsync(descriptor, done)), syncName(dirname(path), order)];
          await settleAll<unknown>([...synced, Promise.allSettled(unsyncedFolders)]);
          release();
        }),
      async abort() {
        await Promise.allSettled([earlySyncs.finally(release)]);
        await fs.promises.unlink(path).catch(() => {});
      },
    };
  }

  async *list(folder: string): AsyncGenerator<FileInfo> {
    const entries = await attempt('list', folder, () => entriesOf(localPath(folder)).catch(unlessMissing));
    for (const entry of entries ?? []) {
      const location = joinLocation(folder, entry.name);
      // Links are never followed: what they point to is not the table's to list or to delete.
      if (entry.isDirectory()) yield* this.list(location);
      else if (entry.isFile()) {
        const stats = await attempt('list', location, () => stat(localPath(location)).catch(unlessMissing));
        if (stats) yield { location, size: stats.size, modifiedMs: stats.mtimeMs };
      }
    }
  }

  async delete(locations: readonly string[]): Promise<void> {
    const unlink = (path: string) =>
      locations.length > 1
        ? fs.promises.unlink(path)
        : deletions.make((isInPlace) => (isInPlace ? fs.unlinkSync(path) : fs.promises.unlink(path)));
    await mapConcurrently(locations, 16, (location) =>
      attempt('delete', location, () => unlink(localPath(location)).catch(unlessMissing)),
    );
  }

  async realPath(location: string): Promise<string | undefined> {
    return fs.promises.realpath(localPath(location)).catch(() => undefined);
  }

  async removeEmptyFolders(folder: string, isChosen: (name: string) => boolean): Promise<void> {
    for (const entry of await fs.promises.readdir(localPath(folder), { withFileTypes: true }).catch(() => [])) {
      if (!entry.isDirectory()) continue;
      const location = joinLocation(folder, entry.name);
      await this.removeEmptyFolders(location, isChosen);
      if (isChosen(entry.name)) await fs.promises.rmdir(localPath(location)).catch(() => {});
    }
  }
}

/** Commits often look into a folder that is not there, and an error takes long to make. */
async function entriesOf(path: string): Promise<Dirent[] | undefined> {
  const isAbsent = await reads.make((isInPlace) => isInPlace && !fs.statSync(path, { throwIfNoEntry: false }));
  return isAbsent ? undefined : fs.promises.readdir(path, { withFileTypes: true });
}

async function readRange(
  descriptor: number,
  { offset, length }: ByteRange,
  location: string,
  isInPlace: boolean,
): Promise<Uint8Array> {
  // A damaged length must not become a huge allocation.
  if (offset < 0 || length < 0 || (length > 2 ** 26 && offset + length > fs.fstatSync(descriptor).size))
    throw endsBefore(location, offset + length);
  const bytes = allocate(length);
  for (let filled = 0; filled < length; ) {
    const count = Math.min(length - filled, 2 ** 30);
    const bytesRead = isInPlace
      ? fs.readSync(descriptor, bytes, filled, count, offset + filled)
      : await call<number>((done) => fs.read(descriptor, bytes, filled, count, offset + filled, done));
    if (bytesRead === 0) throw endsBefore(location, offset + length);
    filled += bytesRead;
  }
  return bytes;
}

function endsBefore(location: string, end: number): CorruptFileError {
  return new CorruptFileError(`${location} ends before byte ${end}.`);
}

async function writeAll(descriptor: number, parts: readonly Uint8Array[]): Promise<number> {
  const expected = parts.reduce((sum, part) => sum + part.length, 0);
  if (expected === 0) return 0;
  const inPool = () => call<number>((done) => fs.writev(descriptor, parts, done));
  const bytesWritten = await (expected > SMALL_BYTES
    ? inPool()
    : writes.make((isInPlace) => (isInPlace ? fs.writevSync(descriptor, parts) : inPool())));
  if (bytesWritten !== expected) throw new Error(`only ${bytesWritten} of ${expected} bytes fit; the disk may be full`);
  return expected;
}

/** A large file goes to the disk while it is still written, so that closing it waits only for its end. */
const EARLY_SYNC_BYTES = 2 ** 21;
/** One at a time, as each holds a thread of Node's pool. */
let isSyncingEarly = false;

async function syncEarly(descriptor: number): Promise<void> {
  isSyncingEarly = true;
  try {
    await call((done) => fs.fdatasync(descriptor, done));
  } finally {
    isSyncingEarly = false;
  }
}

/** Folders that may be visible but are not yet durable. Another write may find one, and must not finish before it. */
const unsyncedFolders = new Set<Promise<void>>();

async function openNew(path: string): Promise<number> {
  const descriptor = await create(path).catch(unlessMissing);
  if (descriptor !== undefined) return descriptor;
  const making = makeFolder(dirname(path));
  unsyncedFolders.add(making);
  await making.finally(() => unsyncedFolders.delete(making));
  return create(path);
}

async function makeFolder(path: string): Promise<void> {
  const first = await fs.promises.mkdir(path, { recursive: true });
  // A new folder is durable only once its parent is synced.
  for (let folder = path; first && folder.length >= first.length; folder = dirname(folder)) {
    await syncFolder(dirname(folder));
  }
}

let filesCreated = 0;
/** The latest sync under way in each folder, and how many files had been created when it began. */
const folderSyncs = new Map<string, { covers: number; done: Promise<void> }>();

/** Files that were created together, as those of a commit are, share one sync of their folder. */
function syncName(folder: string, order: number): Promise<void> {
  const running = folderSyncs.get(folder);
  if (running && running.covers >= order) return running.done;
  const done = syncFolder(folder).finally(() => {
    if (folderSyncs.get(folder)?.done === done) folderSyncs.delete(folder);
  });
  folderSyncs.set(folder, { covers: filesCreated, done });
  return done;
}

async function syncFolder(path: string): Promise<void> {
  if (process.platform === 'win32') return;
  const descriptor = fs.openSync(path, 'r');
  try {
    await call((done) => fs.fsync(descriptor, done));
  } catch (error) {
    // Some network and container file systems cannot sync a folder.
    if (codeOf(error) !== 'EINVAL' && codeOf(error) !== 'ENOTSUP') throw error;
  } finally {
    fs.closeSync(descriptor);
  }
}

function unlessMissing(error: unknown): undefined {
  if (!isMissing(error)) throw error;
}

async function attempt<T>(verb: string, location: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    throw diskError(verb, location, error);
  }
}
