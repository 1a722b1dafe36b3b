import { createHash, createHmac, type Hash, type Hmac } from 'node:crypto';
import type { Properties } from '../../storage/file-io.js';
import { awsCredentialChain, awsCredentials } from '../../storage/remote/aws-credentials.js';
import { type HttpRequest, splitUrl } from '../../storage/remote/http-transport.js';
import { ValidationError } from '../../support/errors.js';
import { importOptional } from '../../support/optional-package.js';

export type Signer = (request: HttpRequest) => Promise<HttpRequest>;

type Bytes = string | ArrayBuffer | ArrayBufferView;

/** Node's SHA-256 in the shape that the signer takes. */
class Sha256 {
  readonly #hash: Hash | Hmac;

  constructor(secret?: Bytes) {
    this.#hash = secret === undefined ? createHash('sha256') : createHmac('sha256', secret as Uint8Array);
  }

  update(data: Bytes): void {
    this.#hash.update(data as Uint8Array);
  }

  async digest(): Promise<Uint8Array> {
    return this.#hash.digest();
  }
}

/** Signs a catalog's requests with AWS Signature Version 4. */
export async function openSigner(properties: Properties): Promise<Signer> {
  const region = properties['rest.signing-region'] || properties['client.region'] || process.env.AWS_REGION;
  if (!region) throw new ValidationError('rest.sigv4-enabled needs the property rest.signing-region.');
  const { SignatureV4 } = await importOptional(
    '@smithy/signature-v4',
    'rest.sigv4-enabled',
    () => import('@smithy/signature-v4'),
  );
  const service = properties['rest.signing-name'] || 'execute-api';
  const provider = (await awsCredentials(properties, 'rest', region)) ?? (await awsCredentialChain(properties, 'rest'));
  // Every service but S3 signs a path that is escaped twice.
  const uriEscapePath = service !== 's3';
  const credentials = typeof provider === 'function' ? remembered(provider) : provider;
  const signer = new SignatureV4({ service, region, credentials, sha256: Sha256, uriEscapePath });

  return async (request) => {
    const { origin, path: target } = splitUrl(request.url);
    const { protocol, hostname, host } = new URL(origin);
    const [path, search] = target.split('?');
    // The signature takes the Authorization header, so a token moves aside, as in Java.
    const { authorization, ...others } = request.headers ?? {};
    const headers = { ...others, host, ...(authorization && { 'original-authorization': authorization }) };
    const query = Object.fromEntries(new URLSearchParams(search));
    const { method, body } = request;
    const signed = await signer.sign({ method, protocol, hostname, path, query, headers, body });
    return { ...request, headers: signed.headers };
  };
}

/** A role is assumed anew on each call, unless its keys are kept until they are about to expire. */
function remembered<Keys extends object>(provider: () => Promise<Keys & { expiration?: Date }>): () => Promise<Keys> {
  let keys: (Keys & { expiration?: Date }) | undefined;
  return async () => {
    if (!keys?.expiration || keys.expiration.getTime() - Date.now() < 5 * 60_000) keys = await provider();
    return keys;
  };
}
