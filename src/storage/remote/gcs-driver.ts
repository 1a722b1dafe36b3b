import { createHash, randomUUID } from 'node:crypto';
import { concatBytes, decodeUtf8, encodeUtf8 } from '../../support/bytes.js';
import { ValidationError } from '../../support/errors.js';
import { importOptional } from '../../support/optional-package.js';
import type { Properties } from '../file-io.js';
import { booleanProperty, endpointProperty } from '../store-properties.js';
import { type BucketClient, type Part, rangeHeader, type StoreDriver } from './bucket-client.js';
import { type HttpRequest, type HttpResponse, splitUrl } from './http-transport.js';
import { checkStatus, RequestFailure, unlessMissing } from './request-failure.js';

type Headers = Readonly<Record<string, string>>;
type Send = (request: HttpRequest) => Promise<HttpResponse>;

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
  async connect(bucket, properties, transport) {
    const endpoint = endpointProperty(properties, 'gcs.service.host') ?? 'https://storage.googleapis.com';
    const authorise = await authoriser(properties, endpoint);
    const billed = billedProject(properties);
    return gcsBucket(endpoint, bucket, async (request) => {
      const headers = { ...(await authorise()), ...(billed && { 'x-goog-user-project': billed }), ...request.headers };
      return transport.send({ ...request, headers });
    });
  },
};

async function authoriser(properties: Properties, endpoint: string): Promise<() => Promise<Headers>> {
  const token = properties['gcs.oauth2.token'];
  if (token) return async () => ({ authorization: `Bearer ${token}` });
  // The machine's own credentials are never sent in the clear; such an endpoint is an emulator.
  if (booleanProperty(properties, 'gcs.no-auth') || endpoint.startsWith('http:')) return async () => ({});
  const { GoogleAuth } = await importOptional(
    'google-auth-library',
    'A GCS location',
    () => import('google-auth-library'),
  );
  const scopes = 'https://www.googleapis.com/auth/devstorage.read_write';
  const auth = new GoogleAuth({ scopes, projectId: properties['gcs.project-id'] });
  return async () => Object.fromEntries(await auth.getRequestHeaders());
}

function billedProject(properties: Properties): string | undefined {
  const named = properties['gcs.user-project'];
  if (named || !booleanProperty(properties, 'gcs.requester-pays')) return named;
  if (!properties['gcs.project-id']) throw new ValidationError('gcs.requester-pays needs gcs.project-id, to bill it.');
  return properties['gcs.project-id'];
}

function gcsBucket(endpoint: string, bucket: string, send: Send): BucketClient {
  const objects = `${endpoint}/storage/v1/b/${bucket}/o`;
  const objectUrl = (key: string) => `${objects}/${encodeURIComponent(key)}`;
  const uploadUrl = (key: string, type: string) =>
    `${endpoint}/upload/storage/v1/b/${bucket}/o?uploadType=${type}&name=${encodeURIComponent(key)}`;
  const call = async (request: HttpRequest) => checkStatus(await send(request));
  const getJson = async <T>(url: string): Promise<T> =>
    JSON.parse(decodeUtf8((await call({ method: 'GET', url })).body));
  const size = async (key: string) => Number((await getJson<GcsObject>(objectUrl(key))).size);

  return {
    async get(key, range) {
      const url = `${objectUrl(key)}?alt=media`;
      const { body, headers } = await call({ method: 'GET', url, headers: range && { range: rangeHeader(range) } });
      return { bytes: body, contentRange: headers['content-range'] };
    },
    size,
    async put(key, bytes) {
      await call({ method: 'POST', url: uploadUrl(key, 'multipart'), ...withChecksum(bytes) });
    },
    async startUpload(key) {
      const headers = { 'content-type': 'application/json', 'x-upload-content-type': BINARY };
      const response = await call({ method: 'POST', url: uploadUrl(key, 'resumable'), headers, body: '{}' });
      // The session stays on the configured host, whichever the answer names.
      return splitUrl(endpoint).origin + splitUrl(response.headers.location).path;
    },
    uploadPart: (key, session, part, again) =>
      uploadPart(send, session, part, again).catch(async (error) => {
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
      await call({ method: 'DELETE', url: objectUrl(key) }).catch(unlessMissing);
    },
  };
}

/** The body of a one-request upload, with a checksum that the store verifies. */
function withChecksum(bytes: Uint8Array): Pick<HttpRequest, 'headers' | 'body'> {
  const boundary = randomUUID();
  const metadata = JSON.stringify({ md5Hash: createHash('md5').update(bytes).digest('base64') });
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
