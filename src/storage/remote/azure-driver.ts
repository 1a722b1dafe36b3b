import { encodeUtf8 } from '../../support/bytes.js';
import type { Properties } from '../file-io.js';
import { type AzureClient, openAzureClient } from './azure-client.js';
import { type BucketClient, type ListPage, rangeHeaders, type StoreDriver } from './bucket-client.js';
import { refuseOtherEncryption } from './refused-properties.js';
import { requiredHeader, unlessMissing } from './request-failure.js';
import { childOf, childrenOf, requiredText, textElement, textOf, type XmlElement, xmlAnswer } from './xml.js';

const BINARY = { 'content-type': 'application/octet-stream' };

/** The blob API, which also serves accounts that have a hierarchical namespace. */
export const azureDriver: StoreDriver = {
  family: 'adls',
  keysPerDelete: 1,
  partsInFlight: 4,
  connect: async (authority, properties, send) =>
    azureBucket(await openAzureClient(authority, properties, send), properties),
};

function azureBucket(client: AzureClient, properties: Properties): BucketClient {
  return {
    get: (key, range) => client({ method: 'GET', key, headers: rangeHeaders(range) }),
    async size(key) {
      return Number(requiredHeader(await client({ method: 'HEAD', key }), 'content-length'));
    },
    async put(key, body) {
      refuseOtherEncryption(properties, 'adls', []);
      await client({ method: 'PUT', key, headers: { ...BINARY, 'x-ms-blob-type': 'BlockBlob' }, body });
    },
    async startUpload() {
      refuseOtherEncryption(properties, 'adls', []);
      return crypto.randomUUID();
    },
    async uploadPart(key, upload, { number, bytes }) {
      // A blob's block ids must all have the same length.
      const blockid = btoa(`${upload}-${String(number).padStart(5, '0')}`);
      await client({ method: 'PUT', key, query: { comp: 'block', blockid }, headers: BINARY, body: bytes });
      return blockid;
    },
    async completeUpload(key, _upload, ids) {
      const blocks = ids.map((id) => textElement('Latest', id)).join('');
      const body = encodeUtf8(`<?xml version="1.0" encoding="utf-8"?><BlockList>${blocks}</BlockList>`);
      const headers = { 'content-type': 'application/xml' };
      await client({ method: 'PUT', key, query: { comp: 'blocklist' }, headers, body });
    },
    // There is no such request: blocks that were never committed are invisible, and expire.
    async abortUpload() {},
    async list(prefix, marker) {
      const query = { restype: 'container', comp: 'list', include: 'metadata', prefix: prefix || undefined, marker };
      return pageOf(xmlAnswer(await client({ method: 'GET', query }), /^EnumerationResults$/));
    },
    async delete([key]) {
      await client({ method: 'DELETE', key }).catch(unlessMissing);
    },
  };
}

function pageOf(page: XmlElement): ListPage {
  const objects = childrenOf(childOf(page, 'Blobs'), 'Blob')
    .filter((blob) => textOf(blob, 'Metadata', 'hdi_isfolder') !== 'true')
    .map((blob) => {
      const name = requiredText(blob, 'Name');
      return {
        // A name that XML cannot hold comes escaped.
        key: childOf(blob, 'Name')?.attributes.Encoded === 'true' ? decodeURIComponent(name) : name,
        size: Number(requiredText(blob, 'Properties', 'Content-Length')),
        modifiedMs: Date.parse(requiredText(blob, 'Properties', 'Last-Modified')),
      };
    });
  return { objects, next: textOf(page, 'NextMarker') };
}
