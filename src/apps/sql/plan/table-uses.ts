// Each mention of a table in a query, and what the query can be seen to need of it.
import { folded } from '../syntax/tokens.js';
import { childrenOf, nodesIn, type SqlNode } from '../syntax/tree.js';

/** A row of the table for which this is not true cannot affect the result. */
export interface RowCondition {
  readonly node: SqlNode;
  /** An outer join lies between: leaving a row out makes a row of nulls, which the condition must reject too. */
  readonly isNullable: boolean;
  /** Without a table's name, these are the merged columns of a join. */
  readonly merged: readonly string[] | 'all';
}

export interface TableUse {
  readonly node: SqlNode;
  readonly conditions: readonly RowCondition[];
  /** Whether the query may read columns that it does not name. */
  readonly readsAllColumns: boolean;
  /** The query needs no more rows than this, and any will do. */
  readonly limit: number;
}

const OPAQUE: Omit<TableUse, 'node'> = { conditions: [], readsAllColumns: true, limit: Number.POSITIVE_INFINITY };

export function findTableUses(root: SqlNode): TableUse[] {
  const known = new Map<SqlNode, Omit<TableUse, 'node'>>();
  const uses: TableUse[] = [];
  const described = new Set<SqlNode>();
  const pending: [SqlNode, readonly string[]][] = [[root, []]];
  for (const [node, outer] of pending) {
    let scope = node.cte_name ? [...outer, folded(node.cte_name)] : outer;
    for (const { key, value } of node.cte_map?.map ?? []) {
      pending.push([value, scope]);
      scope = [...scope, folded(key)];
    }
    if (node.show_type === 'DESCRIBE') for (const below of nodesIn(node)) described.add(below);
    if (node.type === 'SELECT_NODE') analyseSelect(node, known);
    const isPlain = node.type === 'BASE_TABLE' && !('schema_name' in node);
    if (node.type === 'BASE_TABLE' && !(isPlain && scope.includes(folded(node.table_name ?? ''))))
      uses.push({ node, ...(known.get(node) ?? OPAQUE), ...(described.has(node) && { limit: 0 }) });
    for (const child of childrenOf(node)) if (child !== node.cte_map) pending.push([child, scope]);
  }
  return uses;
}

function analyseSelect(select: SqlNode, known: Map<SqlNode, Omit<TableUse, 'node'>>): void {
  const nodes = nodesIn(select);
  const isNatural = nodes.some((node) => node.ref_type === 'NATURAL');
  const merged = isNatural ? 'all' : nodes.flatMap((node) => node.using_columns ?? []).map(folded);
  const readsAllColumns = isNatural || nodes.some(({ type }) => type === 'STAR' || type === 'POSITIONAL_REFERENCE');
  const condition = (node?: SqlNode): RowCondition[] => (node ? [{ node, isNullable: false, merged }] : []);
  const descend = (from: SqlNode | undefined, given: readonly RowCondition[]): void => {
    if (!from || from.column_name_alias) return;
    const conditions = from.sample ? [] : given;
    if (from.type === 'BASE_TABLE') known.set(from, { conditions, readsAllColumns, limit: rowLimit(select, from) });
    if (from.type !== 'JOIN' || from.alias) return;
    const [left, right] = conditionsOfSides(from, conditions, condition(from.condition));
    descend(from.left, left);
    descend(from.right, right);
  };
  descend(select.from_table, select.sample ? [] : condition(select.where_clause));
}

function conditionsOfSides(
  join: SqlNode,
  above: readonly RowCondition[],
  on: RowCondition[],
): (readonly RowCondition[])[] {
  const nullable = above.map((condition) => ({ ...condition, isNullable: true }));
  // In an ASOF join, leaving out a row on the right would make an earlier one match.
  if (join.ref_type === 'ASOF') return [join.join_type === 'INNER' || join.join_type === 'LEFT' ? above : [], []];
  if (!['REGULAR', 'NATURAL', 'CROSS'].includes(join.ref_type ?? '')) return [[], []];
  switch (join.join_type) {
    case 'INNER':
      return [above.concat(on), above.concat(on)];
    case 'LEFT':
      return [above, nullable.concat(on)];
    case 'RIGHT':
      return [nullable.concat(on), above];
    case 'FULL':
      return [nullable, nullable];
    case 'SEMI':
    case 'ANTI':
      return [above, on];
    default:
      return [[], []];
  }
}

const PLAIN_SELECT = /^(type|cte_map|modifiers|select_list|from_table|aggregate_handling|query_location.*)$/;

/** Only for `SELECT columns FROM table LIMIT n`. */
function rowLimit(select: SqlNode, table: SqlNode): number {
  const [modifier, ...others] = select.modifiers ?? [];
  const isColumn = (node: SqlNode) =>
    node.type === 'COLUMN_REF' || (node.type === 'STAR' && nodesIn(node).every((part) => part === node || !part.type));
  const isPlain =
    select.from_table === table &&
    !table.sample &&
    modifier?.limit_type === 'ROW_COUNT' &&
    others.length === 0 &&
    select.aggregate_handling === 'STANDARD_HANDLING' &&
    Object.keys(select).every((key) => PLAIN_SELECT.test(key)) &&
    select.select_list?.every(isColumn);
  const count = (node?: SqlNode) => (node?.literal?.kind === 'INTEGER' ? Number(node.literal.text) : Number.NaN);
  const rows = isPlain ? count(modifier.limit) + (modifier.offset ? count(modifier.offset) : 0) : Number.NaN;
  return rows >= 0 ? rows : Number.POSITIVE_INFINITY;
}

/** The names in a query, folded, wherever they stand. */
export interface Words {
  /** Each part of each column's name. */
  readonly named: ReadonlySet<string>;
  /** The last parts of those. One may be a table, which then stands for its whole row. */
  readonly alone: ReadonlySet<string>;
  /** What it calls its tables and subqueries, and its own common table expressions. */
  readonly aliases: ReadonlySet<string>;
}

export function wordsIn(nodes: readonly SqlNode[]): Words {
  const gather = (names: (node: SqlNode) => readonly string[] | string | undefined) =>
    new Set(nodes.flatMap((node) => names(node) ?? []).map(folded));
  return {
    named: gather((node) => node.column_names ?? node.using_columns),
    alone: gather((node) => node.column_names?.at(-1)),
    aliases: gather(
      (node) =>
        node.cte_map?.map?.map(({ key }) => key) ?? ('class' in node ? undefined : (node.alias ?? node.table_name)),
    ),
  };
}
