import { Readable } from 'node:stream';
import type { ContainerClient, HttpOperationResponse, IHttpClient, StoragePipelineOptions } from '@azure/storage-blob';
import { asBuffer, decodeUtf8 } from '../../support/bytes.js';
import { ValidationError } from '../../support/errors.js';
import { importOptional } from '../../support/optional-package.js';
import type { Properties } from '../file-io.js';
import { booleanProperty, endpointProperty } from '../store-properties.js';
import type { HttpTransport } from './http-transport.js';
import { checkStatus } from './request-failure.js';

const AZURE_HOST =
  /^[a-z\d-]+\.(blob|dfs)\.(core\.(windows\.net|chinacloudapi\.cn|usgovcloudapi\.net)|fabric\.microsoft\.com)$/;

/** `authority` is `container@account.dfs.core.windows.net`, or a container in the configured account. */
export async function openContainer(
  authority: string,
  properties: Properties,
  transport: HttpTransport,
): Promise<ContainerClient> {
  const sdk = await importOptional('@azure/storage-blob', 'An Azure location', () => import('@azure/storage-blob'));
  const options: StoragePipelineOptions = { httpClient: httpClientOf(transport), retryOptions: { maxTries: 1 } };
  const [container, host] = authority.toLowerCase().split('@') as [string, string?];
  const configured = properties['adls.account-name'];
  const account = host?.split('.')[0] ?? configured;
  // Keys may be scoped by host or by account. One without a scope belongs to the configured account, if there is one.
  const setting = (name: string): string | undefined =>
    [`${account}.dfs.core.windows.net`, host, account]
      .map((scope) => properties[`adls.${name}.${scope}`])
      .find(Boolean) ?? (!configured || configured === account ? properties[`adls.${name}`] : undefined);

  const connectionString = setting('connection-string');
  if (connectionString) {
    const service = sdk.BlobServiceClient.fromConnectionString(connectionString, options);
    if (!host || service.accountName === account) return service.getContainerClient(container);
  }
  if (!account)
    throw new ValidationError(`Name the account of ${container}: in the location, or as adls.account-name.`);
  const url = `${endpointOf(account, host, properties)}/${container}`;
  const sas = setting('sas-token');
  if (sas) return new sdk.ContainerClient(`${url}?${sas.replace(/^\?/, '')}`, undefined, options);
  const key = setting('account-key');
  if (key) return new sdk.ContainerClient(url, new sdk.StorageSharedKeyCredential(account, key), options);
  const anonymous = booleanProperty(properties, 'adls.anon');
  return new sdk.ContainerClient(url, anonymous ? undefined : await tokenCredential(properties), options);
}

function endpointOf(account: string, host: string | undefined, properties: Properties): string {
  const named = endpointProperty(properties, 'adls.account-host');
  if (named) return named;
  const scheme = properties['adls.blob-storage-scheme'] ?? 'https';
  const authority = properties['adls.blob-storage-authority'];
  if (authority) return `${scheme}://${authority.startsWith('.') ? account + authority : `${authority}/${account}`}`;
  const actual = host?.includes('.') ? host : `${account}.blob.core.windows.net`;
  // A location comes from a table's metadata, which must not choose where a token goes.
  if (!AZURE_HOST.test(actual)) {
    throw new ValidationError(`${actual} is not an Azure storage host. To use it, set adls.account-host.`);
  }
  return `https://${actual.replace('.dfs.', '.blob.')}`;
}

async function tokenCredential(properties: Properties) {
  const token = properties['adls.token'];
  if (token) return { getToken: async () => ({ token, expiresOnTimestamp: Date.now() + 3_600_000 }) };
  const identity = await importOptional('@azure/identity', 'Signing in to Azure', () => import('@azure/identity'));
  const [tenant, client, secret] = ['tenant-id', 'client-id', 'client-secret'].map(
    (name) => properties[`adls.${name}`],
  );
  if (!secret) return new identity.DefaultAzureCredential({ tenantId: tenant, managedIdentityClientId: client });
  if (!tenant || !client) throw new ValidationError('adls.client-secret needs adls.tenant-id and adls.client-id.');
  return new identity.ClientSecretCredential(tenant, client, secret);
}

/** Puts the Azure SDK's requests on our transport. */
function httpClientOf(transport: HttpTransport): IHttpClient {
  return {
    async sendRequest(request) {
      const { method, url, body } = request;
      const response = checkStatus(await transport.send({ method, url, body, headers: request.headers.toJson() }));
      const headers = request.headers.clone();
      for (const name of headers.headerNames()) headers.remove(name);
      for (const [name, value] of Object.entries(response.headers)) headers.set(name, value);
      const content = request.streamResponseStatusCodes?.has(response.status)
        ? { readableStreamBody: Readable.from([asBuffer(response.body)]) }
        : { bodyAsText: decodeUtf8(response.body) };
      return { request, status: response.status, headers, ...content } satisfies HttpOperationResponse;
    },
  };
}
