// A query with what each name in its FROM stands for, views within views included.
import { View } from '../../../api/view.js';
import { isMetadataColumn } from '../../../spec/metadata-columns.js';
import type { NestedField } from '../../../spec/types.js';
import { AbortError, IcebergError, SqlError, ValidationError } from '../../../support/errors.js';
import { Lru } from '../../../support/lru.js';
import type { Connection } from '../duckdb/connection.js';
import type { Relation } from '../read/relations.js';
import { expressionsOf, type HistoryClause, liftHistoryClauses } from '../syntax/history-clauses.js';
import type { Bindings } from '../syntax/parameters.js';
import { dottedName, folded, render, type Token } from '../syntax/tokens.js';
import { nodesIn, type SqlNode } from '../syntax/tree.js';
import { checkConfined, checkOnlyReads, checkViewReads, outsideSource } from './confinement.js';
import { evaluate, evaluateTime } from './evaluate.js';
import { isTemporaryView, type Names } from './names.js';
import type { Path, Scope, TemporaryView } from './scope.js';
import { findTableUses, type TableUse, type Words, wordsIn } from './table-uses.js';
import { viewQuery } from './views.js';

export interface Resolver {
  readonly connection: Connection;
  readonly names: Names;
  readonly bindings: Bindings;
  readonly onNotice: (message: string) => void;
  readonly isConfined: boolean;
}

export interface RelationTarget {
  readonly relation: Relation;
  /** Its columns, and the metadata columns that the query names. */
  readonly offered: readonly NestedField[];
  /** Those of them that the query may read. */
  readonly needed: readonly NestedField[];
}

export interface ViewTarget {
  readonly view: View | TemporaryView;
  readonly query: ResolvedQuery;
}

export interface Mention {
  readonly use: TableUse;
  readonly path: Path;
  readonly alias: string;
  /** The tokens of its name. */
  readonly start: number;
  readonly end: number;
  readonly target: RelationTarget | ViewTarget;
}

export interface ResolvedQuery {
  readonly tokens: readonly Token[];
  /** The root comes first. */
  readonly nodes: readonly SqlNode[];
  readonly words: Words;
  readonly mentions: readonly Mention[];
  /** Whether DuckDB reads a file by itself. */
  readonly readsFiles: boolean;
  /** Whether it takes rows from anything but tables and its own arguments. */
  readonly readsOutside: boolean;
  /** The token that a node starts at. */
  indexOf(node: SqlNode): number;
}

const DEEPEST_VIEW = 32;

/** `within` names the views that the query is part of. */
export async function resolveQuery(
  query: readonly Token[],
  scope: Scope,
  work: Resolver,
  within: Path = scope.defines ? [scope.defines] : [],
): Promise<ResolvedQuery> {
  const { tokens, clauses } = liftHistoryClauses(query);
  const indexOf = tokenIndexer(tokens);
  const { nodes, uses: all, words } = await parse(render(tokens), work.connection);
  // A string in the place of a table is a file, which DuckDB reads by itself.
  const uses = all.filter(({ node }) => tokens[indexOf(node)]?.kind !== 'string');
  const check = (checked: readonly SqlNode[], source: string | undefined) => {
    checkOnlyReads(checked);
    if (scope.isForeign) checkViewReads(source);
    if (work.isConfined) checkConfined(checked, source);
  };
  const source = outsideSource(nodes, uses.length < all.length);
  check(nodes, source);
  for (const expression of [...clauses.values()].flatMap(expressionsOf)) {
    const value = await parse(`SELECT (${expression}\n)`, work.connection);
    check(value.nodes, outsideSource(value.nodes, value.uses.length > 0));
  }
  const mentions: Mention[] = [];
  for (const use of uses.sort((a, b) => indexOf(a.node) - indexOf(b.node))) {
    const start = indexOf(use.node);
    const { path, end } = dottedName(tokens, start);
    // A name that was not replaced would be DuckDB's to look up, among files too.
    if (path.at(-1) !== use.node.table_name)
      throw new SqlError(`Write the table as: SELECT * FROM ${use.node.table_name}.`);
    const found = await resolve(path, clauses.get(end - 1), scope, work);
    clauses.delete(end - 1);
    const alias = use.node.alias ?? path[path.length - 1];
    const target =
      found instanceof View || isTemporaryView(found)
        ? await viewTarget(found, scope, work, within)
        : relationTarget(found, use, alias, words);
    mentions.push({ use, path, alias, start, end, target });
  }
  for (const at of clauses.keys())
    throw new ValidationError(`${tokens[at].text} is not a table in FROM, so it has no history to read.`);
  const callsReader = nodes.some((node) => /^read_|_scan$/i.test(node.function?.function_name ?? ''));
  return {
    tokens,
    nodes,
    words,
    mentions,
    readsFiles: callsReader || uses.length < all.length,
    readsOutside: source !== undefined,
    indexOf,
  };
}

interface Parsed {
  readonly nodes: readonly SqlNode[];
  readonly uses: readonly TableUse[];
  readonly words: Words;
}

/** By their text, and weighed by their nodes. Nothing may change these trees. */
const trees = new Lru<Parsed>(100_000);

function parse(text: string, connection: Connection): Promise<Parsed> {
  const analyse = async () => {
    const root = await connection.parse(text);
    const nodes = nodesIn(root);
    return { nodes, uses: findTableUses(root), words: wordsIn(nodes) };
  };
  return trees.remember(text, analyse, ({ nodes }) => nodes.length + Math.ceil(text.length / 50));
}

/** A column's name without its table's namespace. It is `given` itself where nothing changes. */
export function withoutNamespace(given: Path, mentions: readonly Mention[]): Path {
  const startsWith = (path: Path) =>
    path.length > 1 && given.length > path.length && path.every((part, i) => folded(part) === folded(given[i]));
  const full = mentions.find(({ path, alias }) => alias === path.at(-1) && startsWith(path));
  return full ? given.slice(full.path.length - 1) : given;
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

async function resolve(
  path: Path,
  clause: HistoryClause | undefined,
  scope: Scope,
  { names, connection, bindings }: Resolver,
): Promise<Relation | View | TemporaryView> {
  if (!clause) return names.resolve(path, undefined, scope);
  if (clause.kind !== 'call') {
    const value = await (clause.kind === 'version' ? evaluate : evaluateTime)(connection, clause.expression, bindings);
    return names.resolve(path, { kind: clause.kind, value }, scope);
  }
  const options: [string, unknown][] = [];
  for (const [name, expression] of clause.options)
    options.push([
      folded(name) === 'column_names' ? 'columnNames' : folded(name),
      await evaluate(connection, expression, bindings),
    ]);
  return names.call(
    clause.name,
    await evaluate(connection, clause.table, bindings),
    Object.fromEntries(options),
    scope,
  );
}

function relationTarget(
  relation: Relation,
  use: TableUse,
  alias: string,
  { paths, alone, aliases }: Words,
): RelationTarget {
  const own = new Set([alias, ...relation.fields.map(({ name }) => name)].map(folded));
  const isOfAnother = ([first, second]: Path) =>
    second !== undefined && aliases.has(first) && !own.has(first) && second !== folded(alias);
  const named = new Set(paths.filter((path) => !isOfAnother(path)).flat());
  const anywhere = new Set(paths.flat());
  const isNamed = ({ name }: NestedField) => named.has(folded(name));
  const metadataColumns = relation.schema?.fields.filter(({ id }) => isMetadataColumn(id)) ?? [];
  const offered = [...relation.fields, ...metadataColumns.filter(({ name }) => anywhere.has(name))];
  // Any name in the query that could be one of its columns counts as one. A table's own name can stand for its whole row.
  const needsAll = use.readsAllColumns || alone.has(folded(alias));
  return { relation, offered, needed: needsAll ? offered : offered.filter(isNamed) };
}

async function viewTarget(view: View | TemporaryView, outer: Scope, work: Resolver, within: Path): Promise<ViewTarget> {
  if (within.includes(view.name) || within.length > DEEPEST_VIEW)
    throw new ValidationError(`Views refer to each other without end: ${[...within, view.name].join(' > ')}.`);
  return inView(view, async () => {
    if (isTemporaryView(view)) {
      const scope = { namespace: view.namespace, tables: outer.tables };
      return { view, query: await resolveQuery(view.query, scope, work, [...within, view.name]) };
    }
    const scope = { namespace: view.currentVersion().defaultNamespace, tables: new Map(), isForeign: true };
    return { view, query: await resolveQuery(viewQuery(view, work.onNotice), scope, work, [...within, view.name]) };
  });
}

/** Names the view in any error. */
export async function inView<T>(view: { readonly name: string }, action: () => Promise<T>): Promise<T> {
  try {
    return await action();
  } catch (error) {
    if (error instanceof IcebergError && !(error instanceof AbortError))
      error.message = `In the view ${view.name}: ${error.message}`;
    throw error;
  }
}
