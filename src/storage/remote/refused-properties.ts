// A property that protects data is honoured or refused. To pass over it would give less than it asks for.
import { UnsupportedFeatureError } from '../../support/errors.js';
import type { Properties } from '../file-io.js';

export function unsupportedProperty(key: string, advice: string): UnsupportedFeatureError {
  return new UnsupportedFeatureError(`The property ${key} is not supported, and is not safe to ignore. ${advice}`);
}

/** For a property that names a Java or Python class. Those that are `known` do what icecore does. */
export function refuseClass(properties: Properties, key: string, known: RegExp, advice: string): void {
  if (properties[key] && !known.test(properties[key])) {
    throw new UnsupportedFeatureError(`${key} names ${properties[key]}, which cannot run here. ${advice}`);
  }
}

/** Refuses to write under a key that asks for encryption in a way that the store does not know. */
export function refuseOtherEncryption(properties: Properties, family: string, honoured: readonly string[]): void {
  const asksForEncryption = new RegExp(`^${family}\\.[^.]*(encrypt|\\b(sse|kms|cpk)\\b)`);
  const other = Object.keys(properties).find(
    (key) => properties[key] && asksForEncryption.test(key) && !honoured.includes(key),
  );
  if (!other) return;
  const keys = honoured.length > 0 ? `Use ${honoured.join(', ')}, or make` : 'Make';
  throw unsupportedProperty(other, `${keys} that encryption the default of the bucket.`);
}

/** A FileIO of somebody's own may encrypt or audit what it writes. */
export function refuseCustomFileIO(properties: Properties): void {
  const advice = 'Remove the property if plain files in the store will do.';
  refuseClass(properties, 'io-impl', /^org\.apache\.iceberg\.(?!encryption\.)/, advice);
  refuseClass(properties, 'py-io-impl', /^pyiceberg\.io\./, advice);
}
