// What the properties add to requests to Google Cloud Storage: who asks, who pays, and under which key.

import { importOptional } from '#platform/packages';
import { StorageError, ValidationError } from '../../support/errors.js';
import type { Properties } from '../file-io.js';
import { booleanProperty, numberProperty } from '../store-properties.js';
import { decodeKey, sha256, toBase64 } from './digests.js';
import type { HttpHeaders } from './http.js';
import { refuseOtherEncryption, unsupportedProperty } from './refused-properties.js';

const SCOPES = 'https://www.googleapis.com/auth/';

export async function gcsAuthoriser(properties: Properties, endpoint: string): Promise<() => Promise<HttpHeaders>> {
  const token = properties['gcs.oauth2.token'];
  if (token) return async () => ({ authorization: `Bearer ${token}` });
  // The machine's own credentials are never sent in the clear; such an endpoint is an emulator.
  if (booleanProperty(properties, 'gcs.no-auth') || endpoint.startsWith('http:')) return async () => ({});
  const { GoogleAuth, Impersonated } = await importOptional<typeof import('google-auth-library')>(
    'google-auth-library',
    'A GCS location',
  );
  const impersonation = impersonationOf(properties);
  const scope = impersonation ? 'cloud-platform' : `devstorage.${isReadOnly(properties) ? 'read_only' : 'read_write'}`;
  const auth = new GoogleAuth({ scopes: SCOPES + scope, projectId: properties['gcs.project-id'] });
  const client = impersonation ? new Impersonated({ ...impersonation, sourceClient: await auth.getClient() }) : auth;
  return async () => Object.fromEntries(await client.getRequestHeaders());
}

/** Java's `gcs.impersonate.*`, as Google's library takes them. */
export function impersonationOf(properties: Properties) {
  const targetPrincipal = properties['gcs.impersonate.service-account'];
  if (!targetPrincipal) return undefined;
  return {
    targetPrincipal,
    delegates: listOf(properties['gcs.impersonate.delegates']).map((name) =>
      name.includes('/') ? name : `projects/-/serviceAccounts/${name}`,
    ),
    targetScopes: listOf(properties['gcs.impersonate.scopes'] || 'cloud-platform').map((name) =>
      name.includes('://') ? name : SCOPES + name,
    ),
    lifetime: numberProperty(properties, 'gcs.impersonate.lifetime-seconds', 3600, 1),
  };
}

export function billingHeaders(properties: Properties): HttpHeaders {
  const named = properties['gcs.user-project'];
  if (!named && !booleanProperty(properties, 'gcs.requester-pays')) return {};
  const project = named || properties['gcs.project-id'];
  if (!project) throw new ValidationError('gcs.requester-pays needs gcs.project-id, to bill it.');
  return { 'x-goog-user-project': project };
}

/** As in Java, one property holds the customer's key for writing, and another that for reading. */
export async function customerKeyHeaders(properties: Properties, name: string): Promise<HttpHeaders> {
  const key = properties[name];
  if (!key) return {};
  return {
    'x-goog-encryption-algorithm': 'AES256',
    'x-goog-encryption-key': key,
    'x-goog-encryption-key-sha256': toBase64(await sha256(decodeKey(name, key, 32))),
  };
}

export function checkMayChange(properties: Properties): void {
  if (isReadOnly(properties)) throw new StorageError('gcs.access is read_only, so no file is written or deleted.');
}

export function checkMayWrite(properties: Properties): void {
  checkMayChange(properties);
  refuseOtherEncryption(properties, 'gcs', ['gcs.encryption-key']);
  if (/^(md5|crc32c)$/i.test(properties['gcs.consistency'] ?? '')) {
    throw unsupportedProperty('gcs.consistency', 'Remove it: only a file of one part is sent with a checksum.');
  }
}

function isReadOnly(properties: Properties): boolean {
  return properties['gcs.access'] === 'read_only';
}

function listOf(text = ''): string[] {
  return text.split(/[\s,]+/).filter(Boolean);
}
