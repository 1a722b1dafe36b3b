import { NoSuchFileError } from '../support/errors.js';

export type Properties = Readonly<Record<string, string>>;

export interface ByteRange {
  readonly offset: number;
  readonly length: number;
}

export interface FileInfo {
  readonly location: string;
  readonly size: number;
  readonly modifiedMs: number;
}

/** A file being written. It counts only once `close` has resolved. */
export interface OutputFile {
  /** Appends the parts. The caller awaits each write before the next, and never changes the bytes afterwards. */
  write(parts: readonly Uint8Array[]): Promise<void>;
  /** Says that it has no more use for the parts of a write that has resolved, so that they may be freed after all. */
  readonly keepsNoParts?: boolean;
  /** Says that what has been written can be read at once, and `close` only makes it durable. */
  readonly isReadableUnclosed?: boolean;
  /** Makes the whole file durable. */
  close(): Promise<void>;
  /** Leaves nothing behind. Never throws. */
  abort(): Promise<void>;
}

/**
 * A store of immutable files. Locations are opaque strings: never percent-decoded, never passed through `URL`.
 * A missing file is a `NoSuchFileError`, and any other failure a `StorageError`.
 */
export interface FileIO {
  /** The most that any cache may keep of its metadata files, in bytes. */
  readonly cacheBytes?: number;
  /** The whole file, or exactly the range: a range past the end is a `CorruptFileError`. The caller owns the bytes. */
  read(location: string, range?: ByteRange): Promise<Uint8Array>;
  size(location: string): Promise<number>;
  /** Writes a new file durably. */
  write(location: string, bytes: Uint8Array): Promise<void>;
  /** Starts a new file, for a streaming write. */
  create(location: string): Promise<OutputFile>;
  /** Every file below a folder, at any depth, spelled with `folder` as given. A missing folder is empty. */
  list(folder: string): AsyncIterable<FileInfo>;
  /** Deletes files. One that is already gone is no error. */
  delete(locations: readonly string[]): Promise<void>;
  /** Why the store's properties forbid deleting this file, if they do. `delete` then rejects, and deletes nothing. */
  deleteRefusal?(location: string): string | undefined;
  /** Whether reads go to the local disk, for a store whose locations do not show it. */
  isLocal?(location: string): boolean;
  /** Where a file really is, with links followed; `undefined` if it is missing, or its store has no links. */
  realPath?(location: string): Promise<string | undefined>;
  /** Where folders outlive their files: removes the empty ones below `folder` whose names are chosen. Never throws. */
  removeEmptyFolders?(folder: string, isChosen: (name: string) => boolean): Promise<void>;
  /** Releases sockets, if there are any. */
  close?(): void;
}

/** The same store, with another way to read. It stays open when the new one is done with. */
export function withRead(io: FileIO, read: FileIO['read']): FileIO {
  return {
    cacheBytes: io.cacheBytes,
    read,
    size: (location) => io.size(location),
    write: (location, bytes) => io.write(location, bytes),
    create: (location) => io.create(location),
    list: (folder) => io.list(folder),
    delete: (locations) => io.delete(locations),
    deleteRefusal: io.deleteRefusal?.bind(io),
    isLocal: io.isLocal?.bind(io),
    realPath: io.realPath?.bind(io),
    removeEmptyFolders: io.removeEmptyFolders?.bind(io),
  };
}

/** For `catch`: a missing file gives `undefined`, and any other failure stays one. */
export function unlessMissing(error: unknown): undefined {
  if (!(error instanceof NoSuchFileError)) throw error;
}
