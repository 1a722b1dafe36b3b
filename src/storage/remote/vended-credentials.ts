import type { Properties } from '../file-io.js';
import { canonicalLocation, isLocal } from '../locations.js';
import { SharedCall } from '../shared-call.js';
import type { CredentialProvider, StorageCredential } from '../store-options.js';

const EXPIRY_KEY =
  /^(s3\.session-token-expires-at-ms|gcs\.oauth2\.token-expires-at|adls\.sas-token-expires-at-ms(\..+)?)$/;
const IDENTITY_KEY =
  /^(s3|client|gcs|adls)\.(.*(access-key|token|secret)|role-arn|assume-role\.(?!region)|factory|credential|impersonate|profile-name|anon|no-auth|account-key|auth\.shared-key|connection-string)/;
const MARGIN_MS = 5 * 60_000;
const MIN_INTERVAL_MS = 1000;

/** One answer of the provider. */
export interface Grant {
  readonly credentials: readonly StorageCredential[];
  /** When the provider was last asked; undefined for the first answer, which may be of any age. */
  askedMs: number | undefined;
}

/** Keeps a provider's credentials current. Concurrent requests share one call to it. */
export class VendedCredentials {
  readonly #provider: CredentialProvider;
  #grant: Grant | undefined;
  readonly #asking = new SharedCall<Grant>();

  constructor(provider: CredentialProvider) {
    this.#provider = provider;
  }

  async grantFor(location: string): Promise<Grant> {
    const grant = this.#grant ?? (await this.#ask());
    const expiresMs = expiryOf(credentialFor(grant, location));
    const { askedMs } = grant;
    // A short-lived token is renewed half-way, and one that is already stale not more than once a second.
    const renewMs =
      askedMs === undefined
        ? expiresMs - MARGIN_MS
        : Math.max(expiresMs - MARGIN_MS, (askedMs + expiresMs) / 2, askedMs + MIN_INTERVAL_MS);
    if (Date.now() < renewMs) return grant;
    try {
      return await this.renew(grant);
    } catch (error) {
      if (Date.now() >= expiresMs) throw error;
      grant.askedMs = Date.now();
      return grant;
    }
  }

  /** Asks again, unless another request has replaced `stale` already. */
  async renew(stale: Grant): Promise<Grant> {
    return this.#grant && this.#grant !== stale ? this.#grant : this.#ask();
  }

  #ask(): Promise<Grant> {
    return this.#asking.run(async () => {
      const refresh = this.#grant !== undefined;
      const credentials = await this.#provider({ refresh });
      this.#grant = { credentials, askedMs: refresh ? Date.now() : undefined };
      return this.#grant;
    });
  }
}

export function credentialFor(grant: Grant, location: string): StorageCredential | undefined {
  const whole = canonicalLocation(location);
  let best: StorageCredential | undefined;
  let bestLength = -1;
  for (const credential of grant.credentials) {
    // A prefix may be a bare scheme. One that ends in a bucket's name must not match a longer name.
    const named = isLocal(credential.prefix) ? credential.prefix : canonicalLocation(credential.prefix);
    const prefix = named.replace(/:\/\/[^/]+$/, '$&/');
    const matches = whole.startsWith(prefix) || location.startsWith(prefix);
    if (matches && prefix.length > bestLength) [best, bestLength] = [credential, prefix.length];
  }
  return best;
}

/** A vended identity replaces the configured one whole: half of each would be neither. */
export function withVended(properties: Properties, vended: Properties): Properties {
  // A factory goes with an identity, but is none by itself.
  if (!Object.entries(vended).some((entry) => entry[0] !== 'client.factory' && isIdentity(entry)))
    return { ...properties, ...vended };
  return { ...Object.fromEntries(Object.entries(properties).filter((entry) => !isIdentity(entry))), ...vended };
}

/** A connection string that is a bare URL only says where the account is. */
function isIdentity([key, value]: [string, string]): boolean {
  return IDENTITY_KEY.test(key) && !(key.startsWith('adls.connection-string') && /^https?:[^?]*$/i.test(value));
}

function expiryOf(credential: StorageCredential | undefined): number {
  return Object.entries(credential?.config ?? {})
    .filter(([key, value]) => EXPIRY_KEY.test(key) && Number(value) > 0)
    .reduce((earliest, [, value]) => Math.min(earliest, Number(value)), Number.POSITIVE_INFINITY);
}
