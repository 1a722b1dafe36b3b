// A query in our dialect, as one in DuckDB's over inputs: one for each mention of a table.
import { type Expression, TRUE } from '../../../engine/expressions/expression.js';
import type { NestedField } from '../../../spec/types.js';
import { SqlError } from '../../../support/errors.js';
import { Lru } from '../../../support/lru.js';
import { selectList, sqlFields } from '../duckdb/column-types.js';
import type { Connection } from '../duckdb/connection.js';
import type { ResultColumn } from '../duckdb/result-types.js';
import { blankRows } from '../read/relations.js';
import type { Bindings } from '../syntax/parameters.js';
import { dottedName, folded, quoteName, render, type Token } from '../syntax/tokens.js';
import { findTwins } from '../twins/find.js';
import { marked, type Twins } from '../twins/marks.js';
import { checkMatchesNoFileByName } from '../twins/patterns.js';
import { withExactNames } from '../twins/rewrite.js';
import { clockReading, NOW } from './clock.js';
import { Constants } from './constants.js';
import { type Describe, describer, type Input, withInputs } from './inputs.js';
import { readingsOf } from './lineage.js';
import { isTemporaryView, type Scope } from './names.js';
import { isClash, withNanosecondComparisons } from './nanoseconds.js';
import { pruningFilter } from './pruning.js';
import {
  inView,
  type Mention,
  type RelationTarget,
  type ResolvedQuery,
  type Resolver,
  resolveQuery,
  type ViewTarget,
  withoutNamespace,
} from './resolve.js';

export interface Compiled {
  readonly sql: string;
  readonly inputs: readonly Input[];
  readonly columns: readonly ResultColumn[];
  readonly bindings: Bindings;
}

interface Translation {
  readonly connection: Connection;
  readonly describe: Describe;
  readonly twins: Twins;
  readonly filters: ReadonlyMap<Mention, Expression>;
  /** Whether the clock is read from a parameter. */
  readonly pinsClock: boolean;
  /** Filled as it goes. */
  readonly inputs: Input[];
}

export async function compile(tokens: readonly Token[], scope: Scope, work: Resolver): Promise<Compiled> {
  const { connection } = work;
  const query = await resolveQuery(tokens, scope, work);
  const queries = queriesIn(query);
  const twins = twinsOf(queries);
  const bindings = new Map(work.bindings).set(NOW, new Date());
  const constants = new Constants();
  const readings = [...readingsOf(query, twins)];
  const prune = () =>
    new Map(
      readings.map(([mention, each]) => {
        const { schema } = (mention.target as RelationTarget).relation;
        return [mention, schema ? pruningFilter(each, { schema, bindings, constants }) : TRUE];
      }),
    );
  const unfolded = prune();
  const filters = (await constants.evaluate(connection, bindings)) ? prune() : unfolded;

  const readsFiles = queries.some((each) => each.readsOutside);
  const roots = queries.map(({ nodes }) => nodes[0]);
  const describe = describer(connection, bindings, roots, readsFiles);
  const plain: Translation = { connection, describe, twins, filters, pinsClock: false, inputs: [] };
  const { sql, columns } = await translate(query, plain);
  if (!constants.readsClock) return { sql, inputs: plain.inputs, columns, bindings };
  // A column without an alias is named after its expression, which now changes.
  const pinned: Translation = { ...plain, pinsClock: true, inputs: [] };
  const names = columns.map(({ name }) => quoteName(name)).join(', ');
  const timed = `FROM (\n${(await translate(query, pinned)).sql}\n) AS result(${names})`;
  return { sql: timed, inputs: pinned.inputs, columns, bindings };
}

/** The query and those of all its views. */
function queriesIn(outermost: ResolvedQuery): ResolvedQuery[] {
  const queries = [outermost];
  for (const { mentions } of queries)
    for (const { target } of mentions) if ('view' in target) queries.push(target.query);
  return queries;
}

/** One set for the statement and all its views, so that a name is marked alike wherever it goes. */
function twinsOf(queries: readonly ResolvedQuery[]): Twins {
  const relations = queries
    .flatMap(({ mentions }) => mentions)
    .map(({ target }) => {
      if (!('view' in target)) return target.needed;
      return isTemporaryView(target.view) ? [] : target.view.schema().fields;
    });
  return findTwins(
    relations,
    queries.flatMap(({ nodes }) => nodes),
  );
}

async function translate(query: ResolvedQuery, work: Translation): Promise<Pick<Compiled, 'sql' | 'columns'>> {
  const { tokens, nodes, words, mentions, indexOf } = query;
  const { connection, twins, inputs } = work;
  const output = [...tokens];
  for (const mention of mentions) {
    const { use, path, alias, start, end, target } = mention;
    const input = 'view' in target ? await viewInput(target, work) : relationInput(target, mention, work);
    let name = path.join('.');
    for (let n = 2; inputs.some((other) => folded(other.name) === folded(name)) || words.aliases.has(folded(name)); n++)
      name = `${path.join('.')}#${n}`;
    inputs.push({ name, ...input });
    replace(output, start, end, use.node.alias ? quoteName(name) : `${quoteName(name)} AS ${quoteName(alias)}`);
  }
  for (const node of nodes) {
    const clock = work.pinsClock ? clockReading(node, query) : undefined;
    if (clock) replace(output, clock.start, clock.end, clock.sql);
    const { path, end } = node.type === 'COLUMN_REF' ? dottedName(tokens, indexOf(node)) : { path: [], end: 0 };
    const column = withoutNamespace(path, mentions);
    if (column !== path) replace(output, indexOf(node), end, column.map(quoteName).join('.'));
  }
  const describe = (text: string) => work.describe(inputs, text);
  if (twins.size > 0 && query.readsFiles) checkMatchesNoFileByName(nodes);
  const sql = twins.size > 0 ? await withExactNames(render(output), twins, connection, describe) : render(output);
  try {
    return { sql, columns: await describe(sql) };
  } catch (error) {
    if (!isClash(error)) throw error;
    const key = withInputs(inputs, sql);
    const mend = () => withNanosecondComparisons(sql, connection, describe);
    // Which comparisons clash depends on the types of parameters too.
    const mended = nodes.some(({ type }) => type === 'VALUE_PARAMETER')
      ? await mend()
      : await comparable.remember(key, mend, () => key.length);
    return { sql: mended, columns: await describe(mended) };
  }
}

const comparable = new Lru<string>(2 ** 20);

function replace(tokens: Token[], start: number, end: number, text: string): void {
  tokens.fill({ kind: 'symbol', before: '', text: '' }, start + 1, end);
  tokens[start] = { ...tokens[start], text };
}

function relationInput(
  { relation, offered, needed }: RelationTarget,
  mention: Mention,
  { twins, filters }: Translation,
): Omit<Input, 'name'> {
  const shown = sqlFields(offered, twins);
  const onlyCounts = needed.length === 0;
  const kept = new Set(onlyCounts ? offered.slice(0, 1) : needed);
  const isKept = (_: NestedField, index: number) => kept.has(offered[index]);
  const filter = filters.get(mention) ?? TRUE;
  const { limit } = mention.use;
  const demand = { fields: offered.filter(isKept), shown: shown.filter(isKept), onlyCounts, filter, limit };
  return { sql: blankRows(shown, 0), source: { table: mention.path.join('.'), relation, demand } };
}

function viewInput({ view, query }: ViewTarget, work: Translation): Promise<Omit<Input, 'name'>> {
  return inView(view, async () => {
    const { sql, columns } = await translate(query, work);
    if (isTemporaryView(view)) {
      const names = view.columns?.map((name) => quoteName(marked(name, work.twins))) ?? [];
      return { sql: `FROM (\n${sql}\n)${names.length > 0 ? ` AS renamed(${names.join(', ')})` : ''}` };
    }
    const fields = sqlFields(view.schema().fields, work.twins);
    if (columns.length !== fields.length)
      throw new SqlError(
        `Its query gives ${columns.length} columns, where its schema has ${fields.length}. Replace the view.`,
      );
    return { sql: `SELECT ${selectList(fields, (field) => `#${fields.indexOf(field) + 1}`)} FROM (\n${sql}\n)` };
  });
}
