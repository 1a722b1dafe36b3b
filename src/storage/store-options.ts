import type { Properties } from './file-io.js';
import type { MemoryFileIO } from './memory-file-io.js';
import type { Buckets } from './r2-binding.js';

/** The REST spec's `StorageCredential`: properties that hold for the locations that start with `prefix`. */
export interface StorageCredential {
  readonly prefix: string;
  readonly config: Properties;
}

/** `refresh` is false on first use, and true when the last answer is about to expire or was refused. */
export type CredentialProvider = (request: { readonly refresh: boolean }) => Promise<readonly StorageCredential[]>;

type MultiValuedMap = Readonly<Record<string, readonly string[]>>;

/** The REST spec's `RemoteSignRequest`. Only a bulk delete has a `body`. */
export interface RemoteSignRequest {
  readonly region: string;
  readonly uri: string;
  readonly method: string;
  readonly headers: MultiValuedMap;
  readonly body?: string;
}

export interface RemoteSignResult {
  readonly uri: string;
  readonly headers: MultiValuedMap;
}

export type RequestSigner = (request: RemoteSignRequest) => Promise<RemoteSignResult>;

export interface FileIOOptions {
  /** Holds the `memory://` files. Pass the same one to share them between stores. */
  readonly memory?: MemoryFileIO;
  /** Reached through their bindings, with no credentials. */
  readonly buckets?: Buckets;
  /** Vends properties that override the store's own. The longest prefix wins. */
  readonly credentials?: CredentialProvider;
  /** Signs every S3 request, in place of local credentials. */
  readonly signRequest?: RequestSigner;
}
