import { StorageError } from '../support/errors.js';
import type { Properties } from './file-io.js';
import { canonicalScheme } from './locations.js';
import { booleanProperty } from './store-properties.js';

/** Why these properties forbid deleting the file, if they do. */
export function deleteRefusal(properties: Properties, location: string): string | undefined {
  if (canonicalScheme(location) !== 's3' || booleanProperty(properties, 's3.delete-enabled') !== false)
    return undefined;
  return 's3.delete-enabled is false, so the removal of files is left to the catalog or the bucket';
}

export function checkDeletable(properties: Properties, location: string): void {
  const refusal = deleteRefusal(properties, location);
  if (refusal) throw new StorageError(`Cannot delete ${location}: ${refusal}.`);
}
