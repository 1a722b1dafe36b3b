import type { Readable } from 'node:stream';
import type { PutObjectCommandInput, S3Client, ServerSideEncryption } from '@aws-sdk/client-s3';
import { bytesOf, NO_BYTES } from '../../support/bytes.js';
import { UnsupportedFeatureError } from '../../support/errors.js';
import { importOptional } from '../../support/optional-package.js';
import type { Properties } from '../file-io.js';
import type { RequestSigner } from '../store-options.js';
import { type BucketClient, rangeHeader, type StoreDriver } from './bucket-client.js';
import { RequestFailure, unlessMissing } from './request-failure.js';
import { openS3Client, type S3Sdk } from './s3-client.js';

type Encryption = Pick<PutObjectCommandInput, 'ServerSideEncryption' | 'SSEKMSKeyId'>;

/** Java's `s3.sse.type`, in S3's words. */
const ENCRYPTION_TYPES = new Map([
  ['none', undefined],
  ['s3', 'AES256'],
  ['kms', 'aws:kms'],
  ['dsse-kms', 'aws:kms:dsse'],
]);

export function s3Driver(signRequest: RequestSigner | undefined): StoreDriver {
  return {
    family: 's3',
    keysPerDelete: 1000,
    partsInFlight: 4,
    async connect(bucket, properties, transport) {
      const sdk = await importOptional('@aws-sdk/client-s3', 'An S3 location', () => import('@aws-sdk/client-s3'));
      return s3Bucket(sdk, await openS3Client(sdk, properties, transport, signRequest), bucket, properties);
    },
  };
}

function s3Bucket(sdk: S3Sdk, client: S3Client, Bucket: string, properties: Properties): BucketClient {
  return {
    async get(Key, range) {
      const output = await client.send(new sdk.GetObjectCommand({ Bucket, Key, Range: range && rangeHeader(range) }));
      // The request handler hands over the whole body as one chunk.
      const [bytes = NO_BYTES] = await (output.Body as Readable).toArray();
      return { bytes: bytesOf(bytes), contentRange: output.ContentRange };
    },
    async size(Key) {
      return (await client.send(new sdk.HeadObjectCommand({ Bucket, Key }))).ContentLength as number;
    },
    async put(Key, Body) {
      await client.send(new sdk.PutObjectCommand({ Bucket, Key, Body, ...encryptionOf(properties) }));
    },
    async startUpload(Key) {
      const command = new sdk.CreateMultipartUploadCommand({ Bucket, Key, ...encryptionOf(properties) });
      return (await client.send(command)).UploadId as string;
    },
    async uploadPart(Key, UploadId, { number, bytes }) {
      const command = new sdk.UploadPartCommand({ Bucket, Key, UploadId, PartNumber: number, Body: bytes });
      return (await client.send(command)).ETag as string;
    },
    async completeUpload(Key, UploadId, tags) {
      const MultipartUpload = { Parts: tags.map((ETag, index) => ({ ETag, PartNumber: index + 1 })) };
      await client
        .send(new sdk.CompleteMultipartUploadCommand({ Bucket, Key, UploadId, MultipartUpload }))
        .catch((error) => {
          // This request can fail after its status, 200, has been sent.
          throw error.$response ? new RequestFailure(`${error.name} (${error.message})`) : error;
        });
    },
    async abortUpload(Key, UploadId) {
      await client.send(new sdk.AbortMultipartUploadCommand({ Bucket, Key, UploadId }));
    },
    async list(Prefix, ContinuationToken) {
      const page = await client.send(new sdk.ListObjectsV2Command({ Bucket, Prefix, ContinuationToken }));
      const objects = (page.Contents ?? []).map(({ Key, Size, LastModified }) => ({
        key: Key as string,
        size: Size as number,
        modifiedMs: (LastModified as Date).getTime(),
      }));
      return { objects, next: page.IsTruncated ? page.NextContinuationToken : undefined };
    },
    async delete(keys) {
      if (keys.length === 1) {
        await client.send(new sdk.DeleteObjectCommand({ Bucket, Key: keys[0] })).catch(unlessMissing);
        return;
      }
      const Delete = { Objects: keys.map((Key) => ({ Key })), Quiet: true };
      const { Errors = [] } = await client.send(new sdk.DeleteObjectsCommand({ Bucket, Delete }));
      const failed = Errors.filter(({ Code }) => Code !== 'NoSuchKey');
      if (failed.length === 0) return;
      const { Key, Code } = failed[0];
      const status = /^(InternalError|SlowDown|ServiceUnavailable)$/.test(Code ?? '') ? 503 : 403;
      throw new RequestFailure(`${failed.length} were not deleted, among them ${Key} (${Code})`, {
        status,
        code: Code,
      });
    },
  };
}

function encryptionOf(properties: Properties): Encryption {
  const type = properties['s3.sse.type']?.toLowerCase() ?? 'none';
  if (!ENCRYPTION_TYPES.has(type)) {
    throw new UnsupportedFeatureError(
      `s3.sse.type is "${type}". Use one of: ${[...ENCRYPTION_TYPES.keys()].join(', ')}.`,
    );
  }
  const key = properties['s3.sse-kms-key-id'] ?? (type.endsWith('kms') ? properties['s3.sse.key'] : undefined);
  const algorithm = properties['s3.server-side-encryption'] ?? ENCRYPTION_TYPES.get(type) ?? (key && 'aws:kms');
  return { ServerSideEncryption: algorithm as ServerSideEncryption | undefined, SSEKMSKeyId: key };
}
