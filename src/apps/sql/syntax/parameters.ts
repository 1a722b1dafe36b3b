import { ValidationError } from '../../../support/errors.js';
import { describeValue, isPlainObject, ownValue } from '../../../support/options.js';
import type { Token } from './tokens.js';

export type SqlValue = null | boolean | number | bigint | string | Date | Uint8Array | readonly SqlValue[];

/** An array for `?` and `$1`, or an object for `$name`. */
export type SqlParameters = readonly SqlValue[] | Readonly<Record<string, SqlValue>>;

/** Values by the names that `nameParameters` gave them. */
export type Bindings = ReadonlyMap<string, unknown>;

/** Gives each parameter a name, so that it keeps its value when the statement is taken apart. */
export function nameParameters(
  given: readonly Token[],
  params: SqlParameters = [],
): { tokens: Token[]; bindings: Bindings } {
  if (!Array.isArray(params) && !isPlainObject(params))
    throw new ValidationError(`params is ${describeValue(params)}. Give an array for ?, or an object for $name.`);
  const values: Record<string, unknown> = Array.isArray(params)
    ? Object.fromEntries(params.map((value, index) => [index + 1, value]))
    : params;
  const names = new Map<string, string>();
  const bindings = new Map<string, unknown>();
  let highest = 0;
  const tokens = given.map((token): Token => {
    if (token.kind !== 'parameter') return token;
    const key = token.text.slice(1) || String(highest + 1);
    highest = Math.max(highest, Number(key) || 0);
    const value = ownValue(values, key);
    if (value === undefined)
      throw new ValidationError(`The parameter $${key} has no value. Give one in params; null stands for NULL.`);
    const name = names.get(key) ?? `p${names.size + 1}`;
    names.set(key, name);
    bindings.set(name, value);
    return { kind: 'parameter', before: token.before || ' ', text: `$${name} ` };
  });
  const unused = Object.keys(values).find((key) => !names.has(key));
  if (unused !== undefined) throw new ValidationError(`params has a value for $${unused}, which the SQL does not use.`);
  return { tokens, bindings };
}
