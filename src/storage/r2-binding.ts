// As much of a Worker's `R2Bucket` as is used.

interface R2Object {
  readonly key: string;
  readonly size: number;
  readonly uploaded: Date;
}

interface R2Upload {
  readonly uploadId: string;
  uploadPart(number: number, bytes: Uint8Array): Promise<{ readonly etag: string }>;
  complete(parts: { partNumber: number; etag: string }[]): Promise<unknown>;
  abort(): Promise<void>;
}

export interface R2Binding {
  head(key: string): Promise<R2Object | null>;
  get(
    key: string,
    options: { range?: { offset: number; length: number } },
  ): Promise<(R2Object & { arrayBuffer(): Promise<ArrayBuffer> }) | null>;
  put(key: string, bytes: Uint8Array): Promise<unknown>;
  delete(keys: string[]): Promise<void>;
  list(options: {
    prefix: string;
    cursor?: string;
  }): Promise<{ objects: R2Object[]; truncated: boolean; cursor?: string }>;
  createMultipartUpload(key: string): Promise<R2Upload>;
  resumeMultipartUpload(key: string, uploadId: string): R2Upload;
}

/** By the bucket's name in `s3://` locations. */
export type Buckets = Readonly<Record<string, R2Binding>>;
