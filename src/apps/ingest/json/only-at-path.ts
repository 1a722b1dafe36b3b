// Turns everything around the value at a path into spaces. So wrapped rows are streamed, and keep their lines.
import { InvalidDataError } from '../../../support/errors.js';
import { describeValue } from '../../../support/options.js';

const LF = 10;
const CR = 13;
const SPACE = 32;
const QUOTE = 34;
const COMMA = 44;
const COLON = 58;
const OPEN_ARRAY = 91;
const BACKSLASH = 92;
const CLOSE_ARRAY = 93;
const OPEN = 123;
const CLOSE = 125;

/** `path` is keys joined by dots, perhaps after the `$.` of JSONPath or the `.` of jq. */
export async function* onlyAtPath(file: string, chunks: AsyncIterable<Buffer>, path: string): AsyncGenerator<Buffer> {
  const selector = new Selector([path, path.replace(/^\$?\./, '').replace(/\[\*?\]$/, '')]);
  for await (const chunk of chunks) yield selector.blankAround(chunk);
  if (!selector.isComplete) throw new InvalidDataError(`${file}: an object is never closed. Is the file cut short?`);
  if (!selector.hasFound) {
    throw new InvalidDataError(`${file} has no array or object at ${describeValue(path)}. Check the keys.`);
  }
}

class Selector {
  hasFound = false;
  readonly #spellings: readonly string[];
  /** For each open object on the way to the path, the keys that lead into it. */
  readonly #prefixes: string[] = [];
  /** The depth within a value that is passed over or kept whole. */
  #depth = 0;
  #keeps = false;
  #inString = false;
  #escaped = false;
  #keyBytes: number[] = [];
  /** The path of the value that comes next; undefined while a key is expected. */
  #valuePath: string | undefined;

  constructor(spellings: readonly string[]) {
    this.#spellings = spellings;
  }

  get isComplete(): boolean {
    return this.#prefixes.length === 0 && !this.#inString;
  }

  blankAround(chunk: Buffer): Buffer {
    for (let at = 0; at < chunk.length; at++) {
      const byte = chunk[at];
      const wasKept = this.#keeps;
      if (this.#inString) this.#inText(byte);
      else if (byte === QUOTE) this.#inString = true;
      else if (this.#depth > 0) this.#inValue(byte);
      else this.#onTheWay(byte);
      if (!wasKept && !this.#keeps && byte !== LF && byte !== CR) chunk[at] = SPACE;
    }
    return chunk;
  }

  #inText(byte: number): void {
    this.#inString = this.#escaped || byte !== QUOTE;
    this.#escaped = !this.#escaped && byte === BACKSLASH;
    if (this.#inString && this.#depth === 0 && this.#valuePath === undefined) this.#keyBytes.push(byte);
  }

  #inValue(byte: number): void {
    if (byte === OPEN || byte === OPEN_ARRAY) this.#depth++;
    else if ((byte === CLOSE || byte === CLOSE_ARRAY) && --this.#depth === 0) this.#keeps = false;
  }

  #onTheWay(byte: number): void {
    const path = this.#valuePath;
    if (byte === COLON) this.#valuePath = `${this.#prefixes.at(-1)}${this.#takeKey()}`;
    else if (byte === COMMA) this.#valuePath = undefined;
    else if (byte === CLOSE) {
      this.#prefixes.pop();
      this.#valuePath = undefined;
    } else if (byte === OPEN && path === undefined) this.#prefixes.push('');
    else if (path !== undefined && (byte === OPEN || byte === OPEN_ARRAY)) this.#enter(path, byte === OPEN);
  }

  #enter(path: string, isObject: boolean): void {
    this.#keeps = this.#spellings.includes(path);
    this.hasFound ||= this.#keeps;
    if (!this.#keeps && isObject && this.#spellings.some((wanted) => wanted.startsWith(`${path}.`))) {
      this.#prefixes.push(`${path}.`);
      this.#valuePath = undefined;
    } else this.#depth = 1;
  }

  #takeKey(): string {
    const text = Buffer.from(this.#keyBytes.splice(0)).toString();
    try {
      return JSON.parse(`"${text}"`);
    } catch {
      // A key with a bad escape is none that was asked for.
      return text;
    }
  }
}
