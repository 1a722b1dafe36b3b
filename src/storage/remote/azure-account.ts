// Where an Azure account is, and which of its credentials the properties hold.
import { ValidationError } from '../../support/errors.js';
import type { Properties } from '../file-io.js';
import { endpointProperty } from '../store-properties.js';
import { unsupportedProperty } from './refused-properties.js';

export interface AzureAccount {
  readonly name: string;
  /** Of its blobs, with no slash at the end. */
  readonly endpoint: string;
  readonly sasToken?: string;
  readonly key?: string;
}

const AZURE_HOST =
  /^[a-z\d-]+\.(blob|dfs)\.(core\.(windows\.net|chinacloudapi\.cn|usgovcloudapi\.net)|fabric\.microsoft\.com)$/;

/** What `UseDevelopmentStorage=true` stands for. Microsoft publishes this key for its emulator. */
const EMULATOR: AzureAccount = {
  name: 'devstoreaccount1',
  endpoint: 'http://127.0.0.1:10000/devstoreaccount1',
  key: 'Eby8vdM02xNOcqFlqUwJPLlmEtlCDXJ1OUzFT50uSRZ6IFsuFq2UVErCz4I6tq/K1SZFPTOtr/KBHBeksoGMGw==',
};

/** `host` is that of the location, if it names one. */
export function azureAccount(host: string | undefined, properties: Properties): AzureAccount {
  const configured = properties['adls.account-name'];
  const javaName = properties['adls.auth.shared-key.account.name'];
  const javaKey = properties['adls.auth.shared-key.account.key'];
  if (!javaName !== !javaKey) {
    throw new ValidationError('Set both adls.auth.shared-key.account.name and .key, or neither.');
  }
  const name = host?.split('.')[0] || configured || javaName;
  // Keys may be scoped by host or by account. One without a scope belongs to the configured account, if there is one.
  const setting = (key: string): string | undefined =>
    [`${name}.dfs.core.windows.net`, host, name].map((scope) => properties[`adls.${key}.${scope}`]).find(Boolean) ??
    (!configured || configured === name ? properties[`adls.${key}`] : undefined);

  const connection = setting('connection-string');
  // To Java, and so to the catalogs that vend it, this property is an endpoint's URL.
  const url = connection && /^https?:\/\//i.test(connection) ? connection : undefined;
  if (connection && !url) {
    const account = fromConnectionString(connection);
    if (!host || account.name === name) return account;
  }
  if (!name) throw new ValidationError('Name the Azure account: in the location, or as adls.account-name.');
  const [address, query] = url?.split('?') ?? [];
  return {
    name,
    endpoint: address ? blobEndpoint(address) : endpointOf(name, host, properties),
    sasToken: query || setting('sas-token'),
    key: setting('account-key') || (javaName === name ? javaKey : undefined),
  };
}

function fromConnectionString(text: string): AzureAccount {
  const fields = new Map(
    [...text.matchAll(/([^;=]+)=([^;]*)/g)].map(([, key, value]) => [key.trim().toLowerCase(), value.trim()]),
  );
  if (fields.get('usedevelopmentstorage') === 'true') return EMULATOR;
  const named = fields.get('blobendpoint');
  const name = fields.get('accountname') ?? (named && accountIn(new URL(blobEndpoint(named))));
  const key = fields.get('accountkey');
  const sasToken = fields.get('sharedaccesssignature');
  if (!name || !(key || sasToken)) {
    throw new ValidationError(
      'adls.connection-string must be a URL, or hold AccountName or BlobEndpoint, and AccountKey or SharedAccessSignature.',
    );
  }
  const scheme = fields.get('defaultendpointsprotocol') ?? 'https';
  const suffix = fields.get('endpointsuffix') ?? 'core.windows.net';
  return { name, endpoint: blobEndpoint(named ?? `${scheme}://${name}.blob.${suffix}`), key, sasToken };
}

/** An emulator has the account in its path. */
function accountIn({ hostname, pathname }: URL): string {
  return pathname.split('/')[1] || hostname.split('.')[0];
}

function blobEndpoint(address: string): string {
  const key = 'adls.connection-string';
  const endpoint = endpointProperty({ [key]: address }, key) as string;
  const { hostname, origin } = new URL(endpoint);
  return AZURE_HOST.test(hostname) ? origin.replace('.dfs.', '.blob.') : endpoint;
}

function endpointOf(account: string, host: string | undefined, properties: Properties): string {
  const named = endpointProperty(properties, 'adls.account-host');
  if (named) return named;
  const scheme = properties['adls.blob-storage-scheme'] ?? 'https';
  const authority = properties['adls.blob-storage-authority'];
  if (authority) return `${scheme}://${authority.startsWith('.') ? account + authority : `${authority}/${account}`}`;
  if (properties['adls.dfs-storage-authority']) {
    throw unsupportedProperty('adls.dfs-storage-authority', 'Set adls.blob-storage-authority as well.');
  }
  const actual = host?.includes('.') ? host : `${account}.blob.core.windows.net`;
  // A location comes from a table's metadata, which must not choose where a token goes.
  if (!AZURE_HOST.test(actual)) {
    throw new ValidationError(`${actual} is not an Azure storage host. To use it, set adls.account-host.`);
  }
  return `https://${actual.replace('.dfs.', '.blob.')}`;
}
