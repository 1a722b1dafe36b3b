// Expressions that need no row, worked out by DuckDB so that they can prune as literals do.
import { SqlError } from '../../../support/errors.js';
import { Lru } from '../../../support/lru.js';
import type { Connection } from '../duckdb/connection.js';
import type { Bindings } from '../syntax/parameters.js';
import { copyOfTree, nodesIn, type SqlNode, shapeOf } from '../syntax/tree.js';
import { clockReading } from './clock.js';
import type { ResolvedQuery } from './resolve.js';

/** As DuckDB names its type and prints its value. */
export interface Constant {
  readonly type: string;
  readonly text: string;
}

/** The functions that are known to give the same value each time. */
// biome-ignore format: a table
const PURE = new RegExp(`^(${[
  '[-+*/%]|//|\\|\\||abs|ceil(ing)?|floor|round|trunc|pow(er)?|least|greatest|nullif|if|ifnull',
  'lower|upper|[lr]?trim|concat(_ws)?|[lr]pad|left|right|substr(ing)?|replace|format|printf|length|md5|sha256',
  'to_(years|quarters|months|weeks|days|hours|minutes|seconds|milliseconds|microseconds|timestamp)',
  'date_?(trunc|part|add|diff|sub)|time_bucket|last_day|timezone|year|quarter|month|day|hour|dayofweek|isodow',
  'make_(date|timestamp|timestamptz|timestamp_ms)|epoch(_ms|_us)?|strptime|strftime',
].join('|')})$`, 'i');
const PURE_CLASSES = /^(CONSTANT|PARAMETER|CAST|TYPE|OPERATOR|CASE|COMPARISON|CONJUNCTION|BETWEEN)$/;
const MOST_CONSTANTS = 1000;

const queries = new Lru<string>(2 ** 20);

/** Asked twice for each: first it notes the expression, and after `evaluate` it has the value. */
export class Constants {
  /** Whether a value came from the clock. */
  readsClock = false;
  readonly #wanted = new Map<SqlNode, ResolvedQuery>();
  readonly #values = new Map<SqlNode, Constant>();

  valueOf(node: SqlNode, query: ResolvedQuery): Constant | undefined {
    const isPure = (part: SqlNode) =>
      !part.class ||
      (PURE_CLASSES.test(part.class) && !/collat/i.test(part.alias ?? '')) ||
      (part.class === 'FUNCTION' && PURE.test(part.function_name ?? '') && part.qualified_name?.path.length !== 2) ||
      clockReading(part, query) !== undefined;
    // A bare literal takes its type from what it meets, which is for `literalFor` to judge.
    const isBare = node.type === 'VALUE_CONSTANT' || node.type === 'VALUE_PARAMETER';
    if (!isBare && this.#wanted.size < MOST_CONSTANTS && nodesIn(node).every(isPure)) this.#wanted.set(node, query);
    return this.#values.get(node);
  }

  /** Whether there are any values now. */
  async evaluate(connection: Connection, bindings: Bindings): Promise<boolean> {
    const wanted = [...this.#wanted];
    if (wanted.length === 0) return false;
    const clocks = wanted.map(([node, query]) => nodesIn(node).map((part) => clockReading(part, query)?.sql));
    const key = shapeOf([wanted.map(([node]) => node), clocks]);
    const nodes = wanted.map(([node]) => node);
    try {
      const sql = await queries.remember(
        key,
        () => queryOf(nodes, clocks, connection),
        (text) => key.length + text.length,
      );
      const row = (await connection.firstRow(sql, bindings)) as (string | null)[];
      for (const [index, node] of nodes.entries()) {
        const text = row[2 * index + 1];
        if (text !== null) this.#values.set(node, { type: row[2 * index] as string, text });
      }
    } catch (error) {
      // The query itself reports it, if it ever comes to that expression.
      if (error instanceof SqlError) return false;
      throw error;
    }
    this.readsClock = clocks.flat().some(Boolean);
    return true;
  }
}

/** `clocks` has the SQL for each part of each node that reads the clock. */
async function queryOf(
  nodes: readonly SqlNode[],
  clocks: readonly (string | undefined)[][],
  connection: Connection,
): Promise<string> {
  const copies = nodes.map(copyOfTree);
  for (const [index, copy] of copies.entries()) {
    for (const [at, part] of nodesIn(copy).entries()) {
      const sql = clocks[index][at];
      if (!sql) continue;
      for (const member of Object.keys(part)) Reflect.deleteProperty(part, member);
      Object.assign(part, await connection.parseExpression(sql));
    }
  }
  const values = await connection.print({ ...(await connection.parse('SELECT 1')), select_list: copies });
  const columns = nodes.map((_, index) => `typeof(#${index + 1}), #${index + 1}::VARCHAR`);
  return `SELECT ${columns.join(', ')} FROM (${values})`;
}
