// A query in our dialect, as one in DuckDB's over temporary views: one for each mention of a table.
import { View } from '../../catalog/view.js';
import { TRUE } from '../../expressions/expression.js';
import type { NestedField } from '../../spec/types.js';
import { AbortError, IcebergError, SqlError, ValidationError } from '../../support/errors.js';
import { selectList, sqlFields } from '../duckdb/column-types.js';
import type { Session } from '../duckdb/session.js';
import { expressionsOf, type HistoryClause, liftHistoryClauses } from '../syntax/history-clauses.js';
import type { Bindings } from '../syntax/parameters.js';
import { dottedName, folded, quoteName, render, type Token } from '../syntax/tokens.js';
import { nodesIn, type SqlNode } from '../syntax/tree.js';
import { evaluate, evaluateTime } from './evaluate.js';
import type { Names, Path, Scope } from './names.js';
import { pruningFilter } from './pruning.js';
import { blankRows, type Demand, type Relation } from './relations.js';
import { findTableUses, type TableUse, type Words, wordsIn } from './table-uses.js';
import { checkReadsOnlyTables, viewQuery } from './views.js';

/** A temporary view that the query needs. It depends only on earlier ones. */
export interface Input {
  readonly name: string;
  /** The view's query; for a relation, one of the same columns and no rows. */
  readonly sql: string;
  readonly source?: { readonly relation: Relation; readonly demand: Demand };
}

export interface Compilation {
  readonly session: Session;
  readonly names: Names;
  readonly bindings: Bindings;
  readonly onNotice: (message: string) => void;
  /** Filled as compiling goes. Each is already defined in the session. */
  readonly inputs: Input[];
  /** The real names of the columns that DuckDB knows by another. */
  readonly renamed: Map<string, string>;
}

interface Mention {
  readonly path: Path;
  readonly alias: string;
  /** DuckDB's names of its columns, by their real ones. */
  readonly columns: ReadonlyMap<string, string>;
}

const DEEPEST_VIEW = 32;

export function defineView(session: Session, name: string, sql: string): Promise<void> {
  return session.run(`CREATE TEMP VIEW ${quoteName(name)} AS ${sql}`);
}

/** `within` names the views that the query is part of. */
export async function compile(
  query: readonly Token[],
  scope: Scope,
  work: Compilation,
  within: Path = [],
): Promise<string> {
  const { tokens, clauses } = liftHistoryClauses(query);
  const root = await work.session.parse(render(tokens));
  const indexOf = tokenIndexer(tokens);
  const nodes = nodesIn(root);
  const all = findTableUses(root);
  // A string in the place of a table is a file, which DuckDB reads by itself.
  const uses = all.filter(({ node }) => tokens[indexOf(node)]?.kind !== 'string');
  if (within.length > 0) checkReadsOnlyTables(root, uses.length < all.length);
  for (const expression of within.length > 0 ? [...clauses.values()].flatMap(expressionsOf) : []) {
    const value = await work.session.parse(`SELECT (${expression}\n)`);
    checkReadsOnlyTables(value, findTableUses(value).length > 0);
  }
  const words = wordsIn(nodes);
  const output = [...tokens];
  const mentions: Mention[] = [];
  for (const use of uses.sort((a, b) => indexOf(a.node) - indexOf(b.node))) {
    const start = indexOf(use.node);
    const { path, end } = dottedName(tokens, start);
    if (path.length === 0) throw new SqlError(`Write the table as: SELECT * FROM ${use.node.table_name}.`);
    const found = await resolve(path, clauses.get(end - 1), scope, work);
    clauses.delete(end - 1);
    const alias = use.node.alias ?? path[path.length - 1];
    const input =
      found instanceof View
        ? await viewInput(found, work, within)
        : relationInput(found, use, folded(alias), words, work);
    let name = path.join('.');
    for (
      let n = 2;
      work.inputs.some((other) => folded(other.name) === folded(name)) || words.aliases.has(folded(name));
      n++
    )
      name = `${path.join('.')}#${n}`;
    await defineView(work.session, name, input.sql);
    work.inputs.push({ name, sql: input.sql, source: input.source });
    mentions.push({ path, alias, columns: input.columns });
    replace(output, start, end, use.node.alias ? quoteName(name) : `${quoteName(name)} AS ${quoteName(alias)}`);
  }
  for (const at of clauses.keys())
    throw new ValidationError(`${tokens[at].text} is not a table in FROM, so it has no history to read.`);
  for (const node of nodes) {
    const { path, end } = node.type === 'COLUMN_REF' ? dottedName(tokens, indexOf(node)) : { path: [], end: 0 };
    const column = path.length > 0 ? columnPath(path, mentions) : path;
    if (column !== path) replace(output, indexOf(node), end, column.map(quoteName).join('.'));
  }
  return render(output);
}

function tokenIndexer(tokens: readonly Token[]): (node: SqlNode) => number {
  const indices = new Map<number | undefined, number>();
  let offset = 0;
  for (const [index, { before, text }] of tokens.entries()) {
    offset += Buffer.byteLength(before);
    indices.set(offset, index);
    offset += Buffer.byteLength(text);
  }
  return (node) => indices.get(node.query_location) ?? -1;
}

function replace(tokens: Token[], start: number, end: number, text: string): void {
  tokens.fill({ kind: 'symbol', before: '', text: '' }, start + 1, end);
  tokens[start] = { ...tokens[start], text };
}

async function resolve(
  path: Path,
  clause: HistoryClause | undefined,
  scope: Scope,
  { names, session, bindings }: Compilation,
): Promise<Relation | View> {
  if (!clause) return names.resolve(path, undefined, scope);
  if (clause.kind !== 'call') {
    const value = await (clause.kind === 'version' ? evaluate : evaluateTime)(session, clause.expression, bindings);
    return names.resolve(path, { kind: clause.kind, value }, scope);
  }
  const options: [string, unknown][] = [];
  for (const [name, expression] of clause.options)
    options.push([
      folded(name) === 'column_names' ? 'columnNames' : folded(name),
      await evaluate(session, expression, bindings),
    ]);
  return names.call(clause.name, await evaluate(session, clause.table, bindings), Object.fromEntries(options), scope);
}

type Made = Omit<Input, 'name'> & Pick<Mention, 'columns'>;

function relationInput(
  relation: Relation,
  use: TableUse,
  alias: string,
  { aliases, named, alone }: Words,
  { bindings, renamed }: Compilation,
): Made {
  const { schema } = relation;
  const isNamed = ({ name }: NestedField) => named.has(folded(name));
  const offered = [...relation.fields, ...(schema?.fields.slice(relation.fields.length).filter(isNamed) ?? [])];
  const shown = sqlFields(offered, renamed);
  // Any name in the query that could be one of its columns counts as one. A table's own name can stand for its whole row.
  const isNeeded = offered.map(
    (field, i) => use.readsAllColumns || alone.has(alias) || isNamed(field) || isNamed(shown[i]),
  );
  const onlyCounts = !isNeeded.includes(true);
  const isKept = (_: NestedField, index: number) => isNeeded[index] || (onlyCounts && index === 0);
  const filter = schema ? pruningFilter(use.conditions, { schema, alias, aliases, bindings }) : TRUE;
  const demand = { fields: offered.filter(isKept), shown: shown.filter(isKept), onlyCounts, filter, limit: use.limit };
  const columns = new Map(offered.map(({ name }, index) => [name, shown[index].name]));
  return { sql: blankRows(shown, 0), source: { relation, demand }, columns };
}

async function viewInput(view: View, work: Compilation, within: Path): Promise<Made> {
  if (within.includes(view.name) || within.length > DEEPEST_VIEW)
    throw new ValidationError(`Views refer to each other without end: ${[...within, view.name].join(' > ')}.`);
  try {
    const scope = { namespace: view.currentVersion().defaultNamespace, tables: new Map() };
    const query = await compile(viewQuery(view, work.onNotice), scope, work, [...within, view.name]);
    const fields = sqlFields(view.schema().fields, work.renamed);
    const { length } = await work.session.describe(query, new Map());
    if (length !== fields.length)
      throw new SqlError(`Its query gives ${length} columns, where its schema has ${fields.length}. Replace the view.`);
    const columns = new Map(view.schema().fields.map(({ name }, index) => [name, fields[index].name]));
    return {
      sql: `SELECT ${selectList(fields, (field) => `#${fields.indexOf(field) + 1}`)} FROM (\n${query}\n)`,
      columns,
    };
  } catch (error) {
    if (error instanceof IcebergError && !(error instanceof AbortError))
      error.message = `In the view ${view.name}: ${error.message}`;
    throw error;
  }
}

/** A column's name without its table's namespace, and as DuckDB knows it. It is `given` itself where nothing changes. */
function columnPath(given: Path, mentions: readonly Mention[]): Path {
  const startsWith = (path: Path) =>
    path.length > 1 && given.length > path.length && path.every((part, i) => folded(part) === folded(given[i]));
  const full = mentions.find(({ path, alias }) => alias === path.at(-1) && startsWith(path));
  const path = full ? given.slice(full.path.length - 1) : given;
  const owners = mentions.filter(({ alias }) => path.length > 1 && folded(alias) === folded(path[0]));
  const at = Number(owners.length > 0);
  const [name, ...others] = new Set((at ? owners : mentions).flatMap(({ columns }) => columns.get(path[at]) ?? []));
  if (others.length > 0) throw new SqlError(`The column ${path[at]} is ambiguous. Put its table's alias before it.`);
  return name === undefined || name === path[at] ? path : path.with(at, name);
}
