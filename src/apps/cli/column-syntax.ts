// Columns as SQL writes them: `price decimal(9, 2) not null default 0 comment 'in euros', tags list<string>`.

import { defaultToJson } from '../../spec/default-values.js';
import { parsePrimitiveType } from '../../spec/schema-json.js';
import { type IcebergType, type NestedField, SIMPLE_KINDS } from '../../spec/types.js';
import { suggest } from '../../support/options.js';
import { cellToValue } from '../ingest/json/json-to-value.js';
import { UsageError } from './options.js';

const TOKEN = /"(?:[^"]|"")*"|'(?:[^']|'')*'|\([^()]*\)|\[[^\]]*\]|[<>,:]|[^\s<>,:([]+|\S/g;
const KINDS = [...SIMPLE_KINDS, 'decimal', 'fixed', 'geometry', 'geography'];
const SQL_NAMES = new Map([
  ['bigint', 'long'],
  ['integer', 'int'],
  ['bool', 'boolean'],
  ['text', 'string'],
  ['varchar', 'string'],
]);

/** A column is optional unless it is `not null`. The fields have no ids yet. */
export function parseColumns(text: string): NestedField[] {
  const parser = new Parser(text);
  return parser.whole(parser.fields());
}

export function parseType(text: string): IcebergType {
  const parser = new Parser(text);
  return parser.whole(parser.type());
}

/** Text from the command line as a value of a column: as `import` reads a cell, with times in UTC. */
export function parseValue(text: string, type: IcebergType): unknown {
  return cellToValue(text, type, { offset: 'Z' });
}

class Parser {
  readonly #text: string;
  readonly #tokens: string[];

  constructor(text: string) {
    this.#text = text;
    this.#tokens = text.match(TOKEN) ?? [];
  }

  whole<T>(parsed: T): T {
    return this.#tokens.length === 0 ? parsed : this.#refuse('a comma or the end');
  }

  fields(): NestedField[] {
    const fields = [this.#field()];
    while (this.#takes(',')) fields.push(this.#field());
    return fields;
  }

  type(): IcebergType {
    const word = this.#word('a type').toLowerCase();
    if (word === 'struct') return { kind: 'struct', fields: this.#inBrackets(() => this.fields()) };
    if (word === 'list' || word === 'array')
      return { kind: 'list', element: this.#inBrackets(() => this.#typed('element')) };
    if (word === 'map') {
      return this.#inBrackets(() => {
        const key = { ...this.#typed('key'), required: true };
        this.#expect(',');
        return { kind: 'map', key, value: this.#typed('value') };
      });
    }
    const kind = SQL_NAMES.get(word) ?? word;
    if (!KINDS.includes(kind))
      throw new UsageError(`There is no type "${word}". ${suggest(word, KINDS, 'The types are')}`);
    const size = /^[([]./.test(this.#tokens[0] ?? '') ? (this.#tokens.shift() as string) : '';
    if (kind === 'decimal' && !size) this.#refuse('a precision and a scale, as in decimal(9, 2)');
    return parsePrimitiveType(kind === 'fixed' ? `fixed[${size.slice(1, -1)}]` : kind + size);
  }

  #field(): NestedField {
    const name = this.#word("a column's name");
    this.#takes(':');
    let field = this.#typed(name);
    if (this.#takes('default')) {
      const value = defaultToJson(field.type, parseValue(this.#word('a value'), field.type));
      field = { ...field, initialDefault: value, writeDefault: value };
    }
    return this.#takes('comment') ? { ...field, doc: this.#word('text in quotes') } : field;
  }

  #typed(name: string): NestedField {
    const type = this.type();
    const required = this.#takes('not');
    if (required) this.#expect('null');
    return { id: 0, name, type, required };
  }

  #inBrackets<T>(inner: () => T): T {
    this.#expect('<');
    const parsed = inner();
    this.#expect('>');
    return parsed;
  }

  #word(what: string): string {
    const [token = ''] = this.#tokens;
    if (!/^("|').*\1$|^[^"'<>,:([]/s.test(token)) this.#refuse(what);
    this.#tokens.shift();
    return /^["']/.test(token) ? token.slice(1, -1).replaceAll(token[0].repeat(2), token[0]) : token;
  }

  #takes(token: string): boolean {
    return this.#tokens[0]?.toLowerCase() === token && this.#tokens.shift() !== undefined;
  }

  #expect(token: string): void {
    if (!this.#takes(token)) this.#refuse(`"${token}"`);
  }

  #refuse(expected: string): never {
    const found = this.#tokens.length > 0 ? this.#tokens.slice(0, 3).join(' ') : 'the end';
    throw new UsageError(
      `Cannot read "${this.#text}": expected ${expected} at ${found}. Write columns as: id long not null, tags list<string>`,
    );
  }
}
