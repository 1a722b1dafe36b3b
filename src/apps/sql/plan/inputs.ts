// The tables and views of a query are CTEs around it, so that running it leaves nothing on a connection.

import { Lru } from '../../../support/lru.js';
import type { Connection } from '../duckdb/connection.js';
import type { ResultColumn } from '../duckdb/result-types.js';
import type { Demand, Relation } from '../read/relations.js';
import type { Bindings } from '../syntax/parameters.js';
import { quoteName } from '../syntax/tokens.js';
import { childrenOf, type SqlNode } from '../syntax/tree.js';
import { NOW } from './clock.js';

/** One mention of a table or view. It depends only on earlier ones. */
export interface Input {
  readonly name: string;
  /** The view's query; for a relation, one of the same columns and no rows. */
  readonly sql: string;
  readonly source?: {
    /** As the query wrote it. */
    readonly table: string;
    readonly relation: Relation;
    readonly demand: Demand;
  };
}

/** `query` has no WITH of its own. */
export function withInputs(inputs: readonly Input[], query: string): string {
  const ctes = inputs.map(({ name, sql }) => `${quoteName(name)} AS NOT MATERIALIZED (${sql})`);
  return ctes.length > 0 ? `WITH ${ctes.join(', ')} ${query}` : query;
}

export type Describe = (inputs: readonly Input[], query: string) => Promise<ResultColumn[]>;

/** Blank inputs spell out their tables' schemas, so the text says all that the columns depend on. */
const described = new Lru<ResultColumn[]>(4 * 2 ** 20);

/** Tells the columns that a query would have. `roots` are the trees that it was made from. */
export function describer(
  connection: Connection,
  bindings: Bindings,
  roots: readonly SqlNode[],
  readsFiles: boolean,
): Describe {
  const shaping = shapingParameters(roots);
  const isCached = !readsFiles && shaping.every((name) => typeof (bindings.get(name) ?? '') !== 'object');
  const types = [...bindings].map(([name, value]) => (name === NOW ? '' : connection.typeOf(value)));
  const parameters = JSON.stringify([types, shaping.map((name) => String(bindings.get(name)))]);
  return (inputs, query) => {
    const sql = withInputs(inputs, `FROM (\n${query}\n) LIMIT 0`);
    const describe = () => connection.describe(sql, bindings);
    const key = parameters + sql;
    return isCached ? described.remember(key, describe, () => key.length) : describe();
  };
}

/** The parameters whose values may decide a column's name or type: those outside conditions and limits. */
function shapingParameters(roots: readonly SqlNode[]): string[] {
  const nodes = [...roots];
  for (const node of nodes) {
    const choosing: unknown[] = [node.where_clause, node.condition, node.having, node.modifiers];
    for (const child of childrenOf(node)) if (!choosing.includes(child)) nodes.push(child);
  }
  return nodes.flatMap(({ type, identifier }) => (type === 'VALUE_PARAMETER' ? (identifier ?? []) : []));
}
