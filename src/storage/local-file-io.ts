import { type FileHandle, mkdir, open, readdir, readFile, stat, unlink } from 'node:fs/promises';
import { dirname } from 'node:path';
import { allocate, bytesOf } from '../support/bytes.js';
import { mapConcurrently, settleAll } from '../support/concurrency.js';
import { CorruptFileError, IcebergError, messageOf, NoSuchFileError, StorageError } from '../support/errors.js';
import type { ByteRange, FileInfo, FileIO, OutputFile } from './file-io.js';
import { joinLocation, localPath } from './locations.js';

/** The local disk. A write resolves once the file and its name have been synced. */
export class LocalFileIO implements FileIO {
  read(location: string, range?: ByteRange): Promise<Uint8Array> {
    return attempt('read', location, async () => {
      if (!range) return bytesOf(await readFile(localPath(location)));
      const handle = await open(localPath(location), 'r');
      try {
        return await readRange(handle, range, location);
      } finally {
        await handle.close();
      }
    });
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
    const handle = await attempt('create', location, () => openNew(path));
    return {
      write: (parts) => attempt('write', location, () => writeAll(handle, parts)),
      close: () =>
        attempt('write', location, async () => {
          await settleAll([handle.sync(), syncFolder(dirname(path))]);
          await handle.close();
        }),
      async abort() {
        await handle.close().catch(() => {});
        await unlink(path).catch(() => {});
      },
    };
  }

  async *list(folder: string): AsyncGenerator<FileInfo> {
    const entries = await attempt('list', folder, () =>
      readdir(localPath(folder), { withFileTypes: true }).catch(unlessMissing),
    );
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
    await mapConcurrently(locations, 16, (location) =>
      attempt('delete', location, () => unlink(localPath(location)).catch(unlessMissing)),
    );
  }
}

async function readRange(handle: FileHandle, { offset, length }: ByteRange, location: string): Promise<Uint8Array> {
  const tooShort = () => new CorruptFileError(`${location} ends before byte ${offset + length}.`);
  // A damaged length must not become a huge allocation.
  if (offset < 0 || length < 0 || (length > 2 ** 26 && offset + length > (await handle.stat()).size)) throw tooShort();
  const bytes = allocate(length);
  for (let filled = 0; filled < length; ) {
    const { bytesRead } = await handle.read(bytes, filled, Math.min(length - filled, 2 ** 30), offset + filled);
    if (bytesRead === 0) throw tooShort();
    filled += bytesRead;
  }
  return bytes;
}

async function writeAll(handle: FileHandle, parts: readonly Uint8Array[]): Promise<void> {
  const expected = parts.reduce((sum, part) => sum + part.length, 0);
  if (expected === 0) return;
  const { bytesWritten } = await handle.writev(parts as Uint8Array[]);
  if (bytesWritten !== expected) throw new Error(`only ${bytesWritten} of ${expected} bytes fit; the disk may be full`);
}

async function openNew(path: string): Promise<FileHandle> {
  const handle = await open(path, 'wx').catch(unlessMissing);
  if (handle) return handle;
  const first = await mkdir(dirname(path), { recursive: true });
  // A new folder is durable only once its parent is synced.
  for (let folder = dirname(path); first && folder.length >= first.length; folder = dirname(folder)) {
    await syncFolder(dirname(folder));
  }
  return open(path, 'wx');
}

async function syncFolder(path: string): Promise<void> {
  if (process.platform === 'win32') return;
  const handle = await open(path, 'r');
  try {
    await handle.sync();
  } catch (error) {
    // Some network and container file systems cannot sync a folder.
    if (codeOf(error) !== 'EINVAL' && codeOf(error) !== 'ENOTSUP') throw error;
  } finally {
    await handle.close();
  }
}

function codeOf(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException).code;
}

function isMissing(error: unknown): boolean {
  return codeOf(error) === 'ENOENT' || codeOf(error) === 'ENOTDIR';
}

function unlessMissing(error: unknown): undefined {
  if (!isMissing(error)) throw error;
}

async function attempt<T>(verb: string, location: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof IcebergError) throw error;
    if (verb === 'read' && isMissing(error))
      throw new NoSuchFileError(`There is no file ${location}.`, { cause: error });
    throw new StorageError(`Cannot ${verb} ${location}: ${messageOf(error)}`, { cause: error });
  }
}
