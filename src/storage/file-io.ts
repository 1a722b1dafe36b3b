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
  /** The whole file, or exactly the range: a range past the end is a `CorruptFileError`. Callers do not change it. */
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
  /** Whether reads go to the local disk, for a store whose locations do not show it. */
  isLocal?(location: string): boolean;
  /** Releases sockets, if there are any. */
  close?(): void;
}
