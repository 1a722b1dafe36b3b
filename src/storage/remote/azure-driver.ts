import { randomUUID } from 'node:crypto';
import type { ContainerClient } from '@azure/storage-blob';
import { asBuffer, bytesOf, concatBytes } from '../../support/bytes.js';
import { collect } from '../../support/concurrency.js';
import { ValidationError } from '../../support/errors.js';
import { openContainer } from './azure-client.js';
import type { BucketClient, StoreDriver } from './bucket-client.js';
import { unlessMissing } from './request-failure.js';

/** The blob API, which also serves accounts that have a hierarchical namespace. */
export const azureDriver: StoreDriver = {
  family: 'adls',
  keysPerDelete: 1,
  partsInFlight: 4,
  connect: async (authority, properties, transport) =>
    azureBucket(await openContainer(authority, properties, transport)),
};

function azureBucket(container: ContainerClient): BucketClient {
  function blob(key: string) {
    // The SDK would resolve them, and so act on another file.
    if (/(^|[/\\])\.\.?([/\\]|$)/.test(key)) {
      throw new ValidationError(`Azure cannot name a file "${key}", as a part of its path is "." or "..".`);
    }
    return container.getBlockBlobClient(key);
  }

  return {
    async get(key, range) {
      const response = await blob(key).download(range?.offset, range?.length, { maxRetryRequests: 0 });
      const chunks = await collect(response.readableStreamBody as AsyncIterable<Buffer>);
      return {
        bytes: chunks.length === 1 ? bytesOf(chunks[0]) : concatBytes(chunks),
        contentRange: response.contentRange,
      };
    },
    async size(key) {
      return (await blob(key).getProperties()).contentLength as number;
    },
    async put(key, bytes) {
      await blob(key).upload(asBuffer(bytes), bytes.length);
    },
    startUpload: async () => randomUUID(),
    async uploadPart(key, upload, { number, bytes }) {
      // A blob's block ids must all have the same length.
      const id = btoa(`${upload}-${String(number).padStart(5, '0')}`);
      await blob(key).stageBlock(id, asBuffer(bytes), bytes.length);
      return id;
    },
    async completeUpload(key, _upload, ids) {
      await blob(key).commitBlockList([...ids]);
    },
    // There is no such request: blocks that were never committed are invisible, and expire.
    async abortUpload() {},
    async list(prefix, continuationToken) {
      const pages = container.listBlobsFlat({ prefix, includeMetadata: true }).byPage({ continuationToken });
      for await (const page of pages) {
        const objects = page.segment.blobItems
          .filter(({ metadata }) => metadata?.hdi_isfolder !== 'true')
          .map(({ name, properties }) => ({
            key: name,
            size: properties.contentLength as number,
            modifiedMs: properties.lastModified.getTime(),
          }));
        return { objects, next: page.continuationToken };
      }
      return { objects: [], next: undefined };
    },
    async delete([key]) {
      await blob(key).delete().catch(unlessMissing);
    },
  };
}
