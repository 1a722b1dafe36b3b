import { checkDeletable } from '../delete-refusal.js';
import type { Properties } from '../file-io.js';
import type { RequestSigner } from '../store-options.js';
import { type BucketClient, type ListPage, rangeHeaders, type StoreDriver } from './bucket-client.js';
import { requiredHeader } from './request-failure.js';
import { openS3Client, type S3Client } from './s3-client.js';
import { deleteObjects, xmlBody } from './s3-deletes.js';
import { checksumHeaders, customerKeyHeaders, newObjectHeaders } from './s3-headers.js';
import { childrenOf, requiredText, textElement, textOf, type XmlElement, xmlAnswer } from './xml.js';

export function s3Driver(signRequest: RequestSigner | undefined): StoreDriver {
  return {
    family: 's3',
    keysPerDelete: 1000,
    partsInFlight: 4,
    connect: async (bucket, properties, send) =>
      s3Bucket(await openS3Client(bucket, properties, send, signRequest), bucket, properties),
  };
}

function s3Bucket(client: S3Client, bucket: string, properties: Properties): BucketClient {
  const customerKey = customerKeyHeaders(properties);
  return {
    get: (key, range) => client({ method: 'GET', key, headers: { ...customerKey, ...rangeHeaders(range) } }),
    async size(key) {
      return Number(requiredHeader(await client({ method: 'HEAD', key, headers: customerKey }), 'content-length'));
    },
    async put(key, body) {
      const headers = { ...newObjectHeaders(properties), ...checksumHeaders(properties, body) };
      await client({ method: 'PUT', key, headers, body });
    },
    async startUpload(key) {
      const answer = await client({
        method: 'POST',
        key,
        query: { uploads: '' },
        headers: newObjectHeaders(properties),
      });
      return requiredText(xmlAnswer(answer, /MultipartUpload/), 'UploadId');
    },
    async uploadPart(key, uploadId, { number, bytes }) {
      const query = { partNumber: String(number), uploadId };
      const headers = { ...customerKey, ...checksumHeaders(properties, bytes) };
      return requiredHeader(await client({ method: 'PUT', key, query, headers, body: bytes }), 'etag');
    },
    async completeUpload(key, uploadId, tags) {
      const parts = tags.map((tag, at) => `<Part>${textElement('ETag', tag)}<PartNumber>${at + 1}</PartNumber></Part>`);
      const { headers, body } = xmlBody('CompleteMultipartUpload', parts.join(''));
      const request = { method: 'POST', key, query: { uploadId }, headers: { ...headers, ...customerKey }, body };
      xmlAnswer(await client(request), /MultipartUpload/);
    },
    async abortUpload(key, uploadId) {
      await client({ method: 'DELETE', key, query: { uploadId } });
    },
    async list(prefix, token) {
      // XML cannot hold every character that a key can.
      const query = { 'continuation-token': token, 'encoding-type': 'url', 'list-type': '2', prefix };
      return pageOf(xmlAnswer(await client({ method: 'GET', query }), /^List(Bucket|Objects)/));
    },
    async delete(keys) {
      // Vended properties may forbid it too, and an upload that is given up deletes by this way.
      checkDeletable(properties, `s3://${bucket}/${keys[0]}`);
      await deleteObjects(client, properties, keys);
    },
  };
}

function pageOf(page: XmlElement): ListPage {
  const isEscaped = textOf(page, 'EncodingType') === 'url';
  const objects = childrenOf(page, 'Contents').map((object) => {
    const key = requiredText(object, 'Key');
    return {
      key: isEscaped ? decodeURIComponent(key.replaceAll('+', ' ')) : key,
      size: Number(requiredText(object, 'Size')),
      modifiedMs: Date.parse(requiredText(object, 'LastModified')),
    };
  });
  return {
    objects,
    next: textOf(page, 'IsTruncated') === 'true' ? requiredText(page, 'NextContinuationToken') : undefined,
  };
}
