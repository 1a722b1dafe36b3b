import { ValidationError } from '../support/errors.js';
import { describeValue } from '../support/options.js';

/** A dotted string, or its parts. */
export type Identifier = string | readonly string[];
export type Namespace = readonly string[];

export interface TableName {
  readonly namespace: Namespace;
  readonly name: string;
}

const LONGEST_NAME = 255;

export function toNamespace(identifier: Identifier): Namespace {
  const parts: unknown = typeof identifier === 'string' ? identifier.split('.') : identifier;
  const isName = (part: unknown) =>
    typeof part === 'string' &&
    part !== '' &&
    part.length <= LONGEST_NAME &&
    part.isWellFormed() &&
    !/\p{Cc}/u.test(part);
  if (Array.isArray(parts) && parts.length > 0 && parts.every(isName)) return [...parts];
  throw new ValidationError(
    `${describeValue(Array.isArray(identifier) ? identifier.join('.') : identifier)} is no identifier. Each of its parts needs 1 to ${LONGEST_NAME} characters, and no control character.`,
  );
}

export function toTableName(identifier: Identifier): TableName {
  const parts = toNamespace(identifier);
  if (parts.length < 2)
    throw new ValidationError(`"${parts[0]}" has no namespace. Write it as "namespace.${parts[0]}".`);
  return { namespace: parts.slice(0, -1), name: parts[parts.length - 1] };
}

export function dotted({ namespace, name }: TableName): string {
  return [...namespace, name].join('.');
}

/** A name as one folder, which it cannot lead out of. */
export function folderName(name: string): string {
  const hex = (character: string) => `%${character.charCodeAt(0).toString(16).toUpperCase()}`;
  return name
    .replace(/^\.+$/, (dots) => dots.replaceAll('.', '\0'))
    .replace(/[/\\%#?:*"<>|]/g, hex)
    .replaceAll('\0', '%2E');
}
