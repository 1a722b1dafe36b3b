import { UnsupportedFeatureError } from '../support/errors.js';
import type { TableMetadata } from './table-metadata.js';

/** Call it before a file of the table is written: a plain one would give away what the table's key protects. */
export function checkNotEncrypted({ properties, unknownFields }: TableMetadata): void {
  const keys = unknownFields?.['encryption-keys'];
  const hasKeys = Array.isArray(keys) && keys.length > 0;
  if (properties['encryption.key-id'] === undefined && !hasKeys) return;
  const sign = hasKeys ? 'its metadata holds encryption keys' : 'it has the property encryption.key-id';
  throw new UnsupportedFeatureError(
    `The table is encrypted (${sign}), and icecore writes only plain files. Write to it with an engine that supports table encryption.`,
  );
}
