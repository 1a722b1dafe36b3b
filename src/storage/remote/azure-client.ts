// Requests to one Azure container, under a SAS token, an account key or an access token.

import { importOptional } from '#platform/packages';
import { encodeUtf8, unshared } from '../../support/bytes.js';
import { ValidationError } from '../../support/errors.js';
import type { Properties } from '../file-io.js';
import { SharedCall } from '../shared-call.js';
import { booleanProperty } from '../store-properties.js';
import { type AzureAccount, azureAccount } from './azure-account.js';
import { decodeKey, toBase64 } from './digests.js';
import { escapePath, type HttpHeaders, type HttpRequest, type HttpResponse, queryString, type Send } from './http.js';
import { refuseClass, unsupportedProperty } from './refused-properties.js';
import { checkStatus } from './request-failure.js';

export interface AzureRequest {
  readonly method: string;
  /** Absent for the container itself. */
  readonly key?: string;
  readonly query?: Readonly<Record<string, string | undefined>>;
  readonly headers?: HttpHeaders;
  readonly body?: Uint8Array;
}

/** One attempt. It resolves only to a success. */
export type AzureClient = (request: AzureRequest) => Promise<HttpResponse>;

type Authorise = (request: HttpRequest) => Promise<HttpRequest>;

const API_VERSION = '2023-11-03';
const TOKEN_SCOPE = 'https://storage.azure.com/.default';
const TOKEN_MARGIN_MS = 2 * 60_000;

/** `authority` is `container@account.dfs.core.windows.net`, or a container in the configured account. */
export async function openAzureClient(authority: string, properties: Properties, send: Send): Promise<AzureClient> {
  const [container, host] = authority.toLowerCase().split('@') as [string, string?];
  const account = azureAccount(host, properties);
  const authorise = await authoriser(account, properties);
  return async ({ method, key, query = {}, headers, body }) => {
    // The service would resolve them, and so act on another file.
    if (key && /(^|[/\\])\.\.?([/\\]|$)/.test(key)) {
      throw new ValidationError(`Azure cannot name a file "${key}", as a part of its path is "." or "..".`);
    }
    const url = `${account.endpoint}/${container}${key ? `/${escapePath(key)}` : ''}${queryString(query)}`;
    const common = { 'x-ms-version': API_VERSION, 'x-ms-date': new Date().toUTCString() };
    return checkStatus(await send(await authorise({ method, url, headers: { ...common, ...headers }, body })));
  };
}

async function authoriser({ name, endpoint, sasToken, key }: AzureAccount, properties: Properties): Promise<Authorise> {
  if (sasToken) {
    const query = new URL(`?${sasToken.replace(/^\?/, '')}`, endpoint).search.slice(1);
    return async (request) => ({ ...request, url: `${request.url}${request.url.includes('?') ? '&' : '?'}${query}` });
  }
  if (key) return sharedKeySigner(name, key);
  if (booleanProperty(properties, 'adls.anon')) return async (request) => request;
  if (!endpoint.startsWith('https:')) {
    throw new ValidationError(
      `An Azure access token is never sent in the clear. Give ${endpoint} a key or a SAS token.`,
    );
  }
  const token = await tokenSource(properties);
  return async (request) => withAuthorization(request, `Bearer ${await token()}`);
}

function withAuthorization(request: HttpRequest, authorization: string): HttpRequest {
  return { ...request, headers: { ...request.headers, authorization } };
}

async function sharedKeySigner(account: string, key: string): Promise<Authorise> {
  const algorithm = { name: 'HMAC', hash: 'SHA-256' };
  const secret = await crypto.subtle.importKey(
    'raw',
    unshared(decodeKey('The Azure account key', key)),
    algorithm,
    false,
    ['sign'],
  );
  return async (request) => {
    const signature = await crypto.subtle.sign('HMAC', secret, unshared(encodeUtf8(textToSign(account, request))));
    return withAuthorization(request, `SharedKey ${account}:${toBase64(new Uint8Array(signature))}`);
  };
}

/** The empty lines are those of standard headers that no request here has. */
function textToSign(account: string, { method, url, headers = {}, body }: HttpRequest): string {
  const { pathname, searchParams } = new URL(url);
  searchParams.sort();
  const own = Object.keys(headers).filter((name) => name.startsWith('x-ms-'));
  return [
    `${method}\n\n\n${body?.length || ''}\n\n${headers['content-type'] ?? ''}\n\n\n\n\n\n${headers.range ?? ''}`,
    ...own.sort().map((name) => `${name}:${headers[name]}`),
    `/${account}${pathname}`,
    ...[...searchParams].map(([name, value]) => `${name}:${value}`),
  ].join('\n');
}

async function tokenSource(properties: Properties): Promise<() => Promise<string>> {
  const given = properties['adls.token'];
  if (given) return async () => given;
  const credential = await identityOf(properties);
  const asking = new SharedCall<{ token: string; expiresOnTimestamp: number }>();
  let current = { token: '', expiresOnTimestamp: 0 };
  return async () => {
    if (current.expiresOnTimestamp - Date.now() < TOKEN_MARGIN_MS) {
      current = await asking.run(() => credential.getToken(TOKEN_SCOPE));
    }
    return current.token;
  };
}

interface TokenCredential {
  getToken(scope: string): Promise<{ token: string; expiresOnTimestamp: number }>;
}

/** As much of the package as is used. Its own types differ by runtime. */
interface AzureIdentity {
  DefaultAzureCredential: new (options: { tenantId?: string; managedIdentityClientId?: string }) => TokenCredential;
  ClientSecretCredential: new (tenant: string, client: string, secret: string) => TokenCredential;
}

async function identityOf(properties: Properties) {
  const advice = 'Give adls.sas-token, adls.account-key, adls.token or a service principal in its place.';
  if (properties['adls.credential']) throw unsupportedProperty('adls.credential', advice);
  refuseClass(properties, 'adls.token-credential-provider', /^org\.apache\.iceberg\..*DefaultToken/, advice);
  const identity = await importOptional<AzureIdentity>('@azure/identity', 'Signing in to Azure');
  const { 'adls.tenant-id': tenant, 'adls.client-id': client, 'adls.client-secret': secret } = properties;
  if (!secret) return new identity.DefaultAzureCredential({ tenantId: tenant, managedIdentityClientId: client });
  if (!tenant || !client) throw new ValidationError('adls.client-secret needs adls.tenant-id and adls.client-id.');
  return new identity.ClientSecretCredential(tenant, client, secret);
}
