// Requests to one S3 bucket: addressed, signed here or by the catalog, and sent on to the bucket's own region.
import { StorageError } from '../../support/errors.js';
import type { Properties } from '../file-io.js';
import type { RequestSigner } from '../store-options.js';
import { booleanProperty } from '../store-properties.js';
import { awsCredentials, givenAwsKeys } from './aws-credentials.js';
import { awsSettings } from './aws-settings.js';
import { awsSigner } from './aws-signature.js';
import {
  escapePath,
  type HttpHeaders,
  type HttpRequest,
  type HttpResponse,
  queryString,
  type Send,
  splitUrl,
} from './http.js';
import { refuseClass, unsupportedProperty } from './refused-properties.js';
import { checkStatus, RequestFailure } from './request-failure.js';
import { bucketAddress } from './s3-address.js';

export interface S3Request {
  readonly method: string;
  /** Absent for the bucket itself. */
  readonly key?: string;
  readonly query?: Readonly<Record<string, string | undefined>>;
  readonly headers?: HttpHeaders;
  readonly body?: Uint8Array | string;
}

/** One attempt. It resolves only to a success. */
export type S3Client = (request: S3Request) => Promise<HttpResponse>;

export async function openS3Client(
  bucket: string,
  properties: Properties,
  send: Send,
  signRequest: RequestSigner | undefined,
): Promise<S3Client> {
  checkAccessPath(bucket, properties);
  const settings = await awsSettings(properties, 's3');
  const address = bucketAddress(bucket, properties, settings);
  let region = settings.region ?? 'us-east-1';
  const isUnsigned = signRequest !== undefined || booleanProperty(properties, 's3.anonymous');
  if (!isUnsigned) checkSignsItself(properties);
  const sign = isUnsigned ? undefined : awsSigner(address.service, await awsCredentials(properties, 's3', region));

  return async ({ method, key = '', query = {}, headers, body }) => {
    const asked = region;
    const plain = { method, url: `${address.urlIn(asked)}/${escapePath(key)}${queryString(query)}`, headers, body };
    const signed = signRequest
      ? await signRemotely(signRequest, plain, asked, 'delete' in query)
      : await sign?.(plain, asked);
    const response = await send(signed ?? plain);

    const { status } = response;
    const actual = response.headers['x-amz-bucket-region'] ?? '';
    if ((status === 301 || (status >= 300 && actual !== asked)) && /^[a-z\d-]+$/.test(actual)) {
      region = actual;
      throw new RequestFailure(`the bucket is in the region ${actual}`, { status, retryAfterMs: 0 });
    }
    return checkStatus(response);
  };
}

/** These make Java reach a bucket under another policy than the bucket's own. */
function checkAccessPath(bucket: string, properties: Properties): void {
  const advice = 'Remove it to reach the bucket directly.';
  const accessPoint = `s3.access-points.${bucket}`;
  if (properties[accessPoint]) throw unsupportedProperty(accessPoint, advice);
  if (booleanProperty(properties, 's3.access-grants.enabled')) {
    throw unsupportedProperty('s3.access-grants.enabled', advice);
  }
  refuseClass(properties, 's3.client-factory-impl', /^org\.apache\.iceberg\.aws\.s3\.Default/, advice);
}

/** The machine's own identity must not stand in for a signer that was asked for. */
function checkSignsItself(properties: Properties): void {
  refuseClass(properties, 's3.signer', /^S3V4RestSigner$/, 'Remove it to sign with keys.');
  const isWanted = booleanProperty(properties, 's3.remote-signing-enabled') ?? Boolean(properties['s3.signer']);
  if (isWanted && !givenAwsKeys(properties, 's3')) {
    throw new StorageError('Remote signing works only for the tables of a REST catalog. Turn it off, or give keys.');
  }
}

async function signRemotely(
  signRequest: RequestSigner,
  request: HttpRequest,
  region: string,
  isBulkDelete: boolean,
): Promise<HttpRequest> {
  const { method, url } = request;
  const { origin } = splitUrl(url);
  const own = Object.entries({ ...request.headers, host: new URL(origin).host });
  const headers = Object.fromEntries(own.map(([name, value]) => [name, [value]]));
  const body = isBulkDelete ? { body: request.body as string } : undefined;
  const signed = await signRequest({ region, uri: url, method, headers, ...body });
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
