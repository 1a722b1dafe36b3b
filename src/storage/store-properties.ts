import { ValidationError } from '../support/errors.js';
import type { Properties } from './file-io.js';

export function numberProperty(properties: Properties, key: string, fallback: number, minimum = 0): number {
  const text = properties[key];
  if (text === undefined || text === '') return fallback;
  const value = Number(text);
  if (!Number.isFinite(value) || value < minimum) {
    throw new ValidationError(`The property ${key} must be a number of at least ${minimum}, not "${text}".`);
  }
  return value;
}

/** Reads the spellings that PyIceberg does. */
export function booleanProperty(properties: Properties, key: string): boolean | undefined {
  const text = properties[key];
  if (text === undefined || text === '') return undefined;
  if (/^(true|t|yes|y|on|1)$/i.test(text)) return true;
  if (/^(false|f|no|n|off|0)$/i.test(text)) return false;
  throw new ValidationError(`The property ${key} must be true or false, not "${text}".`);
}

/** An endpoint with no slash at its end. A bare host means HTTPS. */
export function endpointProperty(properties: Properties, key: string): string | undefined {
  const text = properties[key];
  if (!text) return undefined;
  const url = URL.parse(text.includes('://') ? text : `https://${text}`);
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password || url.search) {
    throw new ValidationError(`The property ${key} must be an http or https URL with no user name and no query.`);
  }
  return url.href.replace(/\/$/, '');
}

/** The entries whose keys start with the prefix, without it. */
export function propertiesUnder(properties: Properties, prefix: string): [name: string, value: string][] {
  return Object.entries(properties)
    .filter(([key]) => key.startsWith(prefix))
    .map(([key, value]) => [key.slice(prefix.length), value]);
}
