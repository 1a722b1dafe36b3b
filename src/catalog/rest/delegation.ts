// What a catalog says about reaching a table's files. Any writer can set a table's own properties, so they never count.
import { WireObject } from '../../spec/wire.js';
import type { Properties } from '../../storage/file-io.js';
import type { StorageCredential } from '../../storage/store-options.js';
import type { Json } from '../../support/json.js';

/** What a `LoadTableResult` says besides the metadata. */
export interface Delegation {
  readonly config: Properties;
  readonly credentials: readonly StorageCredential[];
  readonly signing: { readonly properties?: Properties; readonly headers: Record<string, string[]> } | undefined;
}

/** All that Glue adds to a table's parameters by itself, and that a store needs. */
const VENDED_BY_GLUE = /^(s3\.(access-key-id|secret-access-key|session-token(-expires-at-ms)?)|client\.region)$/;
/** These only forbid something, so a writer must not be able to cancel them by copying them into the table. */
const RESTRICTIONS = ['scan-planning-mode=server', 's3.delete-enabled=false'];
/** The same holds for what has files encrypted. */
const ENCRYPTION = /^(s3\.sse\.(type|key|md5)|gcs\.(encryption-key|decryption-key|kms-key-name))$/;

export function delegationFromJson(wire: WireObject): Delegation {
  const signing = wire.has('remote-signing-config')
    ? new WireObject(wire.raw('remote-signing-config'), 'the remote signing config')
    : undefined;
  return {
    config: configOf(wire),
    credentials: credentialsFromJson(wire),
    signing: signing && {
      properties: signing.optional('properties', 'stringMap'),
      headers: multiValued(signing.raw('headers')),
    },
  };
}

export function credentialsFromJson(wire: WireObject): StorageCredential[] {
  return (wire.optional('storage-credentials', 'array') ?? []).map((item) => {
    const credential = new WireObject(item, 'a storage credential');
    return { prefix: credential.string('prefix'), config: credential.stringMap('config') };
  });
}

export function isEmpty({ config, credentials, signing }: Delegation): boolean {
  return Object.keys(config).length === 0 && credentials.length === 0 && !signing;
}

export function multiValued(json: Json | undefined): Record<string, string[]> {
  const wire = new WireObject(json ?? {}, 'the headers');
  return Object.fromEntries(Object.keys(wire.json).map((name) => [name, wire.strings(name)]));
}

/** The `config`, without what only echoes the table's properties. */
function configOf(wire: WireObject): Properties {
  const config = wire.optional('config', 'stringMap') ?? {};
  const own = new WireObject(wire.raw('metadata'), 'its metadata').optional('properties', 'stringMap') ?? {};
  // Glue sends its table's parameters, which a writer can also set without touching the metadata.
  const isGlue = 'metadata_location' in config && 'table_type' in config;
  const isCatalogs = ([key, value]: [string, string]) =>
    RESTRICTIONS.includes(`${key}=${value.toLowerCase()}`) ||
    (!isGlue && ENCRYPTION.test(key) && value.toLowerCase() !== 'none') ||
    (own[key] !== value && (!isGlue || VENDED_BY_GLUE.test(key)));
  return Object.fromEntries(Object.entries(config).filter(isCatalogs));
}
