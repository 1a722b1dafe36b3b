import { AwsV4Signer } from 'aws4fetch';
import { toHex } from '../../support/bytes.js';
import { sha256 } from './digests.js';
import { escapePath, type HttpRequest, splitUrl } from './http.js';

export interface AwsKeys {
  readonly accessKeyId: string;
  readonly secretAccessKey: string;
  readonly sessionToken?: string;
  readonly expiration?: Date;
}

/** Gives keys that are current. */
export type AwsCredentials = () => Promise<AwsKeys>;

export type AwsSigner = (request: HttpRequest, region: string) => Promise<HttpRequest>;

/** Signs with Signature Version 4. The signature covers the body, so the service refuses one that was damaged. */
export function awsSigner(service: string, credentials: AwsCredentials): AwsSigner {
  const cache = new Map<string, ArrayBuffer>();
  const isS3 = service === 's3' || service === 's3express';
  return async (request, region) => {
    const { method, url, body } = request;
    const { accessKeyId, secretAccessKey, sessionToken } = await credentials();
    const headers = { ...request.headers, 'x-amz-content-sha256': toHex(await sha256(body ?? '')) };
    const keys = { accessKeyId, secretAccessKey, sessionToken };
    const signer = new AwsV4Signer({ method, url, headers, service, region, cache, ...keys });
    // The signer reads the path through `URL`, which resolves dot segments. To S3 they are part of a key.
    if (isS3) signer.encodedPath = escapePath(decodeURIComponent(splitUrl(url).path.split('?')[0]));
    return { ...request, headers: Object.fromEntries((await signer.sign()).headers) };
  };
}
