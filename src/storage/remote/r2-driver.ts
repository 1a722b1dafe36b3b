// `s3://` locations through a Worker's R2 bindings. Buckets without one are reached over HTTP as usual.
import { messageOf } from '../../support/errors.js';
import { ownValue } from '../../support/options.js';
import type { Buckets, R2Binding } from '../r2-binding.js';
import type { BucketClient, StoreDriver } from './bucket-client.js';
import { RequestFailure } from './request-failure.js';

/** R2's error codes, which end a binding's messages, with the status that its S3 API gives for each. */
const STATUS_BY_CODE = new Map([
  [10001, 500],
  [10007, 404],
  [10024, 404],
  [10039, 416],
  [10043, 503],
  [10058, 429],
]);

export function withBindings(s3: StoreDriver, buckets: Buckets): StoreDriver {
  return {
    ...s3,
    async connect(bucket, properties, send) {
      const binding = ownValue(buckets, bucket);
      return binding ? bindingClient(binding) : s3.connect(bucket, properties, send);
    },
  };
}

function bindingClient(bucket: R2Binding): BucketClient {
  return {
    get: (key, range) =>
      attempt(async () => {
        const object = found(await bucket.get(key, { range }));
        const body = new Uint8Array(await object.arrayBuffer());
        return { status: range ? 206 : 200, headers: {}, body };
      }),
    size: (key) => attempt(async () => found(await bucket.head(key)).size),
    put: (key, bytes) => attempt(async () => void (await bucket.put(key, bytes))),
    startUpload: (key) => attempt(async () => (await bucket.createMultipartUpload(key)).uploadId),
    uploadPart: (key, upload, { number, bytes }) =>
      attempt(async () => (await bucket.resumeMultipartUpload(key, upload).uploadPart(number, bytes)).etag),
    completeUpload: (key, upload, tags) =>
      attempt(async () => {
        await bucket.resumeMultipartUpload(key, upload).complete(tags.map((etag, i) => ({ partNumber: i + 1, etag })));
      }),
    abortUpload: (key, upload) => attempt(() => bucket.resumeMultipartUpload(key, upload).abort()),
    list: (prefix, token) =>
      attempt(async () => {
        const { objects, truncated, cursor } = await bucket.list({ prefix, cursor: token });
        return {
          objects: objects.map(({ key, size, uploaded }) => ({ key, size, modifiedMs: uploaded.getTime() })),
          next: truncated ? cursor : undefined,
        };
      }),
    delete: (keys) => attempt(() => bucket.delete([...keys])),
  };
}

function found<Found>(object: Found | null): Found {
  if (object === null) throw new RequestFailure('there is no such object', { status: 404 });
  return object;
}

async function attempt<Result>(request: () => Promise<Result>): Promise<Result> {
  try {
    return await request();
  } catch (error) {
    if (error instanceof RequestFailure) throw error;
    const code = /\((\d{5})\)$/.exec(messageOf(error))?.[1];
    // A failure without a code is a lost connection, and worth another attempt.
    throw new RequestFailure(messageOf(error), code ? { status: STATUS_BY_CODE.get(Number(code)) ?? 400, code } : {});
  }
}
