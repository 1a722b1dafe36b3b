import type { ByteRange, Properties } from '../file-io.js';
import type { HttpHeaders, HttpResponse, Send } from './http.js';

export interface ListPage {
  readonly objects: readonly { readonly key: string; readonly size: number; readonly modifiedMs: number }[];
  readonly next: string | undefined;
}

export interface Part {
  /** From 1. */
  readonly number: number;
  readonly offset: number;
  readonly bytes: Uint8Array;
  readonly last: boolean;
}

/**
 * One bucket under one set of credentials. Each call is a single attempt, which fails with a `RequestFailure`.
 * An upload is named by a string, so that a client with newer credentials can carry it on.
 */
export interface BucketClient {
  get(key: string, range: ByteRange | undefined): Promise<HttpResponse>;
  size(key: string): Promise<number>;
  put(key: string, bytes: Uint8Array): Promise<void>;
  startUpload(key: string): Promise<string>;
  /** Resolves to the part's tag. */
  uploadPart(key: string, upload: string, part: Part, again: boolean): Promise<string>;
  completeUpload(key: string, upload: string, tags: readonly string[]): Promise<void>;
  abortUpload(key: string, upload: string): Promise<void>;
  list(prefix: string, token: string | undefined): Promise<ListPage>;
  delete(keys: readonly string[]): Promise<void>;
}

/** What differs between object stores. */
export interface StoreDriver {
  /** The first part of its property keys. */
  readonly family: string;
  readonly keysPerDelete: number;
  readonly partsInFlight: number;
  connect(authority: string, properties: Properties, send: Send): Promise<BucketClient>;
}

export function rangeHeaders(range: ByteRange | undefined): HttpHeaders {
  return range ? { range: `bytes=${range.offset}-${range.offset + range.length - 1}` } : {};
}
