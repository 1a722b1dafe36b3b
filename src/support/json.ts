/** JSON in which an integer beyond 2^53 is a `bigint`. Readers convert by field, never by size. */
export type Json = null | boolean | number | bigint | string | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json | undefined };

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?/g;
const MAY_LOSE_DIGITS = /\d{16}|[:,[]\s*-?\d+[.eE]/;
const INTEGER = /^-?[1-9]\d*$/;
const FRACTION = /^-?(?:0|[1-9]\d*)[.eE]/;
// Made anew in each process, so that no text in a document can pose as a number.
const MARK = `number-${Math.random().toString(36).slice(2)}:`;
const MARKED = new RegExp(`"${MARK}([^"]+)"`, 'g');

/** JavaScript has one number for `1` and `1.0`; Java has two. So the object or array around it keeps its spelling. */
const SPELLINGS = Symbol('spellings');
type Spelled = { readonly [SPELLINGS]?: Map<string, string> };

/** Makes `stringifyJson` write the number at `key` as `text`, for as long as it is that number. */
export function spellNumber(container: object, key: string, text: string): void {
  if (!(SPELLINGS in container)) Object.defineProperty(container, SPELLINGS, { value: new Map() });
  (container as Spelled)[SPELLINGS]?.set(key, text);
}

export function isSpelled(container: object, key: string): boolean {
  return (container as Spelled)[SPELLINGS]?.has(key) ?? false;
}

/** `copy`, with the spellings of the numbers that it took from `original`. */
export function withSpellings<T extends object>(copy: T, original: object | undefined): T {
  const spellings = (original as Spelled | undefined)?.[SPELLINGS];
  if (spellings) for (const [key, text] of spellings) if (Object.hasOwn(copy, key)) spellNumber(copy, key, text);
  return copy;
}

/** `JSON.parse` that keeps every digit of large integers, and the spelling of numbers such as `1.0`. */
export function parseJson(text: string): Json {
  let marked = false;
  const safe = !MAY_LOSE_DIGITS.test(text)
    ? text
    : text.replace(STRING_OR_NUMBER, (token) => {
        if (token[0] === '"' || !losesDigits(token)) return token;
        marked = true;
        return `"${MARK}${token}"`;
      });
  const parsed: Json = JSON.parse(safe);
  return marked ? (unmark([parsed]) as Json[])[0] : parsed;
}

function losesDigits(token: string): boolean {
  if (INTEGER.test(token)) return token.length >= 16 && !Number.isSafeInteger(Number(token));
  return FRACTION.test(token) && String(Number(token)) !== token;
}

function unmark(container: Json[] | JsonObject): Json {
  const items = container as Record<string, Json>;
  for (const key of Object.keys(items)) {
    if (key.startsWith(MARK)) throw new SyntaxError(`The key ${key.slice(MARK.length)} needs quotes in JSON`);
    const item = items[key];
    if (typeof item === 'object' && item !== null) unmark(item);
    if (typeof item !== 'string' || !item.startsWith(MARK)) continue;
    const token = item.slice(MARK.length);
    const isInteger = INTEGER.test(token);
    items[key] = isInteger ? BigInt(token) : Number(token);
    if (!isInteger) spellNumber(container, key, token);
  }
  return container;
}

/** `JSON.stringify` that writes a `bigint` as a bare integer, and a number as it was spelled. */
export function stringifyJson(value: unknown, indent?: number): string {
  let marked = false;
  const text = JSON.stringify(
    value,
    function (this: Spelled, key, item) {
      const spelling = typeof item === 'number' ? this[SPELLINGS]?.get(key) : undefined;
      if (typeof item !== 'bigint' && (spelling === undefined || !Object.is(Number(spelling), item))) return item;
      marked = true;
      return MARK + (spelling ?? item);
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
