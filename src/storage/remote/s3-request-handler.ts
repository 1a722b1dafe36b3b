import { createHash } from 'node:crypto';
import { Readable } from 'node:stream';
import { asBuffer } from '../../support/bytes.js';
import { StorageError } from '../../support/errors.js';
import type { RequestSigner } from '../store-options.js';
import { type HttpRequest, type HttpTransport, splitUrl } from './http-transport.js';
import { checkStatus, RequestFailure } from './request-failure.js';

interface SdkRequest {
  readonly method: string;
  readonly protocol: string;
  readonly hostname: string;
  readonly port?: number;
  readonly path: string;
  readonly query?: Readonly<Record<string, string | null>>;
  readonly headers: Readonly<Record<string, string>>;
  readonly body?: Uint8Array | string;
}

/** Puts the AWS SDK's requests on our transport, having them signed remotely first if there is a signer. */
export class S3RequestHandler {
  /** Corrected when S3 says that the bucket is elsewhere. */
  region: string;
  readonly #transport: HttpTransport;
  readonly #signRequest: RequestSigner | undefined;

  constructor(transport: HttpTransport, region: string, signRequest: RequestSigner | undefined) {
    this.#transport = transport;
    this.region = region;
    this.#signRequest = signRequest;
  }

  async handle({ method, protocol, hostname, port, path, query = {}, headers, body }: SdkRequest) {
    const search = Object.entries(query).map(([name, value]) => `${escapeUri(name)}=${escapeUri(value ?? '')}`);
    const url = `${protocol}//${hostname}${port ? `:${port}` : ''}${path}${search.length ? '?' : ''}${search.join('&')}`;
    const bulkDelete = 'delete' in query && typeof body === 'string' ? body : undefined;
    // Older compatible stores insist on this in place of the SDK's CRC.
    if (bulkDelete) headers = { ...headers, 'content-md5': createHash('md5').update(bulkDelete).digest('base64') };
    const asked = this.region;
    const response = await this.#transport.send(await this.#signed({ method, url, headers, body }, bulkDelete));

    const actual = response.headers['x-amz-bucket-region'];
    const signedFor = /\/\d{8}\/([^/]+)\//.exec(headers.authorization ?? '')?.[1] ?? asked;
    const misdirected = response.status === 301 || (response.status >= 300 && actual !== signedFor);
    if (misdirected && /^[a-z\d-]+$/.test(actual ?? '')) {
      this.region = actual;
      throw new RequestFailure(`the bucket is in the region ${actual}`, { status: response.status, retryAfterMs: 0 });
    }
    checkStatus(response);
    const stream = Readable.from([asBuffer(response.body)]);
    return { response: { statusCode: response.status, headers: response.headers, body: stream } };
  }

  async #signed(request: HttpRequest, body: string | undefined): Promise<HttpRequest> {
    if (!this.#signRequest) return request;
    const { method, url } = request;
    const headers = Object.fromEntries(Object.entries(request.headers ?? {}).map(([name, value]) => [name, [value]]));
    const signed = await this.#signRequest({ region: this.region, uri: url, method, headers, ...(body && { body }) });
    const { origin } = splitUrl(url);
    if (splitUrl(signed.uri).origin !== origin) {
      throw new StorageError(`The signer moved a request from ${origin} to another host. Check s3.endpoint.`);
    }
    const merged = [...Object.entries(headers), ...Object.entries(signed.headers)];
    return {
      ...request,
      url: signed.uri,
      headers: Object.fromEntries(merged.map(([name, values]) => [name.toLowerCase(), values.join(',')])),
    };
  }
}

/** As Signature Version 4 escapes. */
function escapeUri(text: string): string {
  return encodeURIComponent(text).replace(/[!'()*]/g, (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`);
}
