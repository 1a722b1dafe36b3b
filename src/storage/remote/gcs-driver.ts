import { concatBytes, decodeUtf8, encodeUtf8 } from '../../support/bytes.js';
import type { Properties } from '../file-io.js';
import { endpointProperty } from '../store-properties.js';
import { type BucketClient, type Part, rangeHeaders, type StoreDriver } from './bucket-client.js';
import { base64Md5 } from './digests.js';
import { billingHeaders, checkMayChange, checkMayWrite, customerKeyHeaders, gcsAuthoriser } from './gcs-access.js';
import { type HttpRequest, type Send, splitUrl } from './http.js';
import { checkStatus, RequestFailure, requiredHeader, unlessMissing } from './request-failure.js';

interface GcsObject {
  readonly name: string;
  readonly size: string;
  readonly updated: string;
}

const RESUME_INCOMPLETE = 308;
const BINARY = 'application/octet-stream';

/** Google's JSON API, with Google's library for the credentials. Its storage SDK cannot resume under a new token. */
export const gcsDriver: StoreDriver = {
  family: 'gcs',
  keysPerDelete: 1,
  partsInFlight: 1,
  async connect(bucket, properties, send) {
    const endpoint = endpointProperty(properties, 'gcs.service.host') ?? 'https://storage.googleapis.com';
    const authorise = await gcsAuthoriser(properties, endpoint);
    const billing = billingHeaders(properties);
    return gcsBucket(endpoint, bucket, properties, async (request) =>
      send({ ...request, headers: { ...(await authorise()), ...billing, ...request.headers } }),
    );
  },
};

async function gcsBucket(endpoint: string, bucket: string, properties: Properties, send: Send): Promise<BucketClient> {
  const readKey = await customerKeyHeaders(properties, 'gcs.decryption-key');
  const writeKey = await customerKeyHeaders(properties, 'gcs.encryption-key');
  const upload: Send = async (request) => {
    checkMayWrite(properties);
    return send({ ...request, headers: { ...request.headers, ...writeKey } });
  };
  const objects = `${endpoint}/storage/v1/b/${bucket}/o`;
  const objectUrl = (key: string) => `${objects}/${encodeURIComponent(key)}`;
  const uploadUrl = (key: string, type: string) =>
    `${endpoint}/upload/storage/v1/b/${bucket}/o?uploadType=${type}&name=${encodeURIComponent(key)}`;
  const call = async (request: HttpRequest) => checkStatus(await send(request));
  const getJson = async <T>(url: string): Promise<T> =>
    JSON.parse(decodeUtf8((await call({ method: 'GET', url })).body));
  const size = async (key: string) => Number((await getJson<GcsObject>(objectUrl(key))).size);

  return {
    get: (key, range) =>
      call({ method: 'GET', url: `${objectUrl(key)}?alt=media`, headers: { ...readKey, ...rangeHeaders(range) } }),
    size,
    async put(key, bytes) {
      checkStatus(await upload({ method: 'POST', url: uploadUrl(key, 'multipart'), ...withChecksum(bytes) }));
    },
    async startUpload(key) {
      const headers = { 'content-type': 'application/json', 'x-upload-content-type': BINARY };
      const response = checkStatus(
        await upload({ method: 'POST', url: uploadUrl(key, 'resumable'), headers, body: '{}' }),
      );
      // The session stays on the configured host, whichever the answer names.
      return splitUrl(endpoint).origin + splitUrl(requiredHeader(response, 'location')).path;
    },
    uploadPart: (key, session, part, again) =>
      uploadPart(upload, session, part, again).catch(async (error) => {
        // The session may be gone if an earlier attempt completed it and only its answer was lost.
        const gone = again && part.last && error instanceof RequestFailure && error.missing;
        if (gone && (await size(key)) === part.offset + part.bytes.length) return '';
        throw error;
      }),
    // The last part has completed it.
    async completeUpload() {},
    async abortUpload(_key, session) {
      await send({ method: 'DELETE', url: session });
    },
    async list(prefix, token) {
      const url = `${objects}?prefix=${encodeURIComponent(prefix)}${token ? `&pageToken=${encodeURIComponent(token)}` : ''}`;
      const { items = [], nextPageToken } = await getJson<{ items?: GcsObject[]; nextPageToken?: string }>(url);
      return {
        objects: items.map(({ name, size, updated }) => ({
          key: name,
          size: Number(size),
          modifiedMs: Date.parse(updated),
        })),
        next: nextPageToken,
      };
    },
    async delete([key]) {
      checkMayChange(properties);
      await call({ method: 'DELETE', url: objectUrl(key) }).catch(unlessMissing);
    },
  };
}

/** The body of a one-request upload, with a checksum that the store verifies. */
function withChecksum(bytes: Uint8Array): Pick<HttpRequest, 'headers' | 'body'> {
  const boundary = crypto.randomUUID();
  const metadata = JSON.stringify({ md5Hash: base64Md5(bytes) });
  const heading = (type: string) => `--${boundary}\r\nContent-Type: ${type}\r\n\r\n`;
  const head = encodeUtf8(`${heading('application/json')}${metadata}\r\n${heading(BINARY)}`);
  const body = concatBytes([head, bytes, encodeUtf8(`\r\n--${boundary}--`)]);
  return { headers: { 'content-type': `multipart/related; boundary=${boundary}` }, body };
}

async function uploadPart(send: Send, url: string, { offset, bytes, last }: Part, again: boolean): Promise<string> {
  const end = offset + bytes.length;
  /** Resolves to the number of bytes that the session holds. */
  async function put(range: string, body?: Uint8Array): Promise<number> {
    const headers = { 'content-type': BINARY, 'content-range': `bytes ${range}/${last ? end : '*'}` };
    const response = await send({ method: 'PUT', url, headers, body });
    if (response.status === RESUME_INCOMPLETE)
      return Number(/-(\d+)/.exec(response.headers.range ?? '')?.[1] ?? -1) + 1;
    checkStatus(response);
    return Number.POSITIVE_INFINITY;
  }

  let stored = again ? await put('*') : offset;
  if (stored >= offset && stored < end) stored = await put(`${stored}-${end - 1}`, bytes.subarray(stored - offset));
  if (last ? Number.isFinite(stored) : stored !== end) throw new RequestFailure('the store kept only some of a part');
  return '';
}
