// The few statements around a query.
import { ValidationError } from '../../../support/errors.js';
import { dottedName, follows, nameOf, parenthesised, render, splitAt, type Token, tokenize } from './tokens.js';

interface Target {
  readonly target: readonly string[];
  readonly query: readonly Token[];
}

export interface Insert extends Target {
  readonly kind: 'insert';
  readonly overwrites: boolean;
  /** The columns that the query's are stored in, in order. `undefined` means all of the table's. */
  readonly columns: readonly string[] | 'by-name' | undefined;
}

export interface CreateTable extends Target {
  readonly kind: 'create';
  readonly ifNotExists: boolean;
  readonly partitionBy: readonly string[];
}

export type Statement =
  | { readonly kind: 'query' | 'explain'; readonly query: readonly Token[] }
  | {
      readonly kind: 'show';
      readonly listing: 'namespaces' | 'tables' | 'views';
      readonly namespace: readonly string[];
    }
  | Insert
  | CreateTable;

const STARTS_QUERY = /^(\(|select|from|with|values|table|describe|desc|summarize|pivot|unpivot)$/i;
const SUPPORTED = 'SQL here runs queries, EXPLAIN, SHOW, INSERT INTO, INSERT OVERWRITE and CREATE TABLE ... AS.';

export function parseStatement(given: readonly Token[]): Statement {
  const statements = splitAt(given, ';');
  if (statements.length !== 1) throw new ValidationError(`Give one SQL statement, not ${statements.length}.`);
  const [tokens] = statements;
  let at = 0;
  const accept = (...words: string[]) => {
    const matches = follows(tokens, at, ...words);
    if (matches) at += words.length;
    return matches;
  };
  const refuse = (expected: string): never => {
    throw new ValidationError(`Expected ${expected}, but found ${tokens[at]?.text ?? 'the end'}. ${SUPPORTED}`);
  };
  const name = () => {
    const { path, end } = dottedName(tokens, at);
    at = end;
    return path.length > 0 ? path : refuse('a name');
  };
  const list = () => {
    const { items, end } = follows(tokens, at, '(') ? parenthesised(tokens, at) : refuse('(');
    at = end;
    return items;
  };
  const query = () => (STARTS_QUERY.test(tokens[at]?.text) ? tokens.slice(at) : refuse('a query'));

  if (accept('EXPLAIN')) return { kind: 'explain', query: query() };
  if (accept('SHOW')) {
    const isNamespaces = accept('NAMESPACES') || accept('SCHEMAS') || accept('DATABASES');
    const listing = isNamespaces
      ? 'namespaces'
      : accept('TABLES')
        ? 'tables'
        : accept('VIEWS')
          ? 'views'
          : refuse('NAMESPACES, TABLES or VIEWS');
    const namespace = accept('IN') || accept('FROM') ? name() : [];
    return at < tokens.length ? refuse('the end') : { kind: 'show', listing, namespace };
  }
  if (accept('INSERT')) {
    const overwrites = accept('OVERWRITE');
    if (!overwrites && !accept('INTO')) refuse('INTO or OVERWRITE');
    accept('TABLE');
    const target = name();
    const hasColumns = follows(tokens, at, '(') && !STARTS_QUERY.test(tokens[at + 1]?.text);
    const columnName = (item: Token[]) => (item.length === 1 ? nameOf(item[0]) : refuse('a list of column names'));
    const columns = hasColumns ? list().map(columnName) : accept('BY', 'NAME') ? 'by-name' : undefined;
    return { kind: 'insert', overwrites, target, columns, query: query() };
  }
  if (accept('CREATE', 'TABLE')) {
    const ifNotExists = accept('IF', 'NOT', 'EXISTS');
    const target = name();
    accept('USING', 'ICEBERG');
    const term = (item: Token[]) => render(item.map((token) => ({ ...token, before: '', text: nameOf(token) })));
    const partitionBy = accept('PARTITIONED', 'BY') ? list().map(term) : [];
    return accept('AS') ? { kind: 'create', ifNotExists, target, partitionBy, query: query() } : refuse('AS');
  }
  // DuckDB's parser tells where a table's name stands only if it follows FROM.
  const describes = accept('DESCRIBE') || accept('DESC') || accept('SUMMARIZE');
  if (describes && (accept('TABLE') || !STARTS_QUERY.test(tokens[at]?.text)))
    return { kind: 'query', query: [tokens[0], ...tokenize(' FROM'), ...tokens.slice(at)] };
  at = 0;
  return { kind: 'query', query: query() };
}
