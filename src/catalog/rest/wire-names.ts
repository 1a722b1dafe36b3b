// Identifiers, as the REST spec writes them in bodies and in URLs.
import { WireObject } from '../../spec/wire.js';
import type { Json, JsonObject } from '../../support/json.js';
import { type Namespace, type TableName, toTableName } from '../identifiers.js';

/** What joins the levels of a namespace in a URL, unless the server names another. */
export const NAMESPACE_SEPARATOR = '\x1f';

export function identifierToJson({ namespace, name }: TableName): JsonObject {
  return { namespace: [...namespace], name };
}

export function identifierFromJson(json: Json | undefined): TableName {
  const wire = new WireObject(json, 'an identifier');
  return toTableName([...wire.strings('namespace'), wire.string('name')]);
}

/** One part of a path or query. A name of only dots is escaped too, lest a proxy take it for a step upward. */
export function encodeName(name: string): string {
  const hex = (character: string) => `%${character.charCodeAt(0).toString(16).toUpperCase()}`;
  return encodeURIComponent(name).replace(/^\.\.?$/.test(name) ? /\./g : /[!'()*]/g, hex);
}

export function encodeNamespace(namespace: Namespace, separator = NAMESPACE_SEPARATOR): string {
  return encodeName(namespace.join(separator));
}
