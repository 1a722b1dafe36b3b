/** A number whose value or spelling a JavaScript number would lose, such as 9007199254740993 or 1.0. */
export class NumberText {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

export type ExactJson = null | boolean | number | string | NumberText | ExactJson[] | ExactObject;
export type ExactObject = { [key: string]: ExactJson };

const MAY_LOSE = /(?:^|[:,[])\s*-?(?:[\d.]{16}|[\d.]+[eE]|\d+\.\d*0(?:[\s,\]}]|$)|NaN|Infinity)/;
// Python writes NaN and the infinities bare.
const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|(?<![\d.])-?(?:(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?|Infinity|NaN)/g;
// Made anew in each process, so that no text in a document can pose as a number.
const MARK = `number-${Math.random().toString(36).slice(2)}:`;

export function parseExactJson(text: string): ExactJson {
  let marked = false;
  const safe = !MAY_LOSE.test(text)
    ? text
    : text.replace(TOKEN, (token) => {
        if (token[0] === '"' || !MAY_LOSE.test(token)) return token;
        marked = true;
        return `"${MARK}${token}"`;
      });
  const parsed: ExactJson = JSON.parse(safe);
  return marked ? unmark(parsed) : parsed;
}

function unmark(value: ExactJson): ExactJson {
  if (typeof value === 'string') return value.startsWith(MARK) ? new NumberText(value.slice(MARK.length)) : value;
  if (typeof value !== 'object' || value === null) return value;
  const container = value as ExactObject;
  for (const key of Object.keys(container)) container[key] = unmark(container[key]);
  return value;
}

export function isExactObject(value: ExactJson): value is ExactObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value) && !(value instanceof NumberText);
}

export function stringifyExact(value: ExactJson): string {
  if (value instanceof NumberText) return value.text;
  if (Array.isArray(value)) return `[${value.map(stringifyExact).join(',')}]`;
  if (!isExactObject(value)) return JSON.stringify(value);
  const members = Object.entries(value).map(([key, item]) => `${JSON.stringify(key)}:${stringifyExact(item)}`);
  return `{${members.join(',')}}`;
}
