/** JSON in which an integer beyond 2^53 is a `bigint`. Readers convert by field, never by size. */
export type Json = null | boolean | number | bigint | string | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json | undefined };

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?/g;
// Made anew in each process, so that no text in a document can pose as an integer.
const MARK = `integer-${Math.random().toString(36).slice(2)}:`;
const MARKED = new RegExp(`"${MARK}(-?\\d+)"`, 'g');

/** `JSON.parse` that keeps every digit of large integers. */
export function parseJson(text: string): Json {
  let marked = false;
  const safe = !/\d{16}/.test(text)
    ? text
    : text.replace(STRING_OR_NUMBER, (token) => {
        if (token.length < 16 || !/^-?[1-9]\d*$/.test(token) || Number.isSafeInteger(Number(token))) return token;
        marked = true;
        return `"${MARK}${token}"`;
      });
  const parsed: Json = JSON.parse(safe);
  return marked ? unmark(parsed) : parsed;
}

function unmark(value: Json): Json {
  if (typeof value === 'string') return value.startsWith(MARK) ? BigInt(value.slice(MARK.length)) : value;
  if (typeof value !== 'object' || value === null) return value;
  const container = value as Record<string, Json>;
  for (const key of Object.keys(container)) container[key] = unmark(container[key]);
  return value;
}

/** `JSON.stringify` that writes a `bigint` as a bare integer. */
export function stringifyJson(value: unknown, indent?: number): string {
  let marked = false;
  const text = JSON.stringify(
    value,
    (_key, item) => {
      if (typeof item !== 'bigint') return item;
      marked = true;
      return MARK + item;
    },
    indent,
  );
  return marked ? text.replace(MARKED, '$1') : text;
}

/** Lets `JSON.stringify` write an object with 64-bit ids, as decimal strings. */
export function withJson<T extends object>(value: T): T {
  const toJSON = () =>
    Object.fromEntries(Object.entries(value).map(([key, item]) => [key, typeof item === 'bigint' ? `${item}` : item]));
  return Object.defineProperty({ ...value }, 'toJSON', { value: toJSON });
}
