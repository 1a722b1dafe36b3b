// Marks the twins in a query's tree.
import { wordsIn } from '../plan/table-uses.js';
import { folded } from '../syntax/tokens.js';
import { childrenOf, nodesIn, type SqlNode, shapeOf } from '../syntax/tree.js';
import { marked, probeMark, type Twins } from './marks.js';

const MAKES_STRUCT = /^(struct_(pack|insert|update)|union_value)$/i;
const EXTRACTS = /^(struct|array|list|union)_extract$/i;
const NAME_LISTS = [
  'using_columns',
  'column_name_alias',
  'aliases',
  'exclude_list',
  'unpivot_names',
  'groups',
] as const;

/**
 * Marks each name that a query defines. One that it refers to may be a marked column, but also the key of a map or a
 * variant, a table's alias or a column of a file. Those get a probe, and are returned in the order of their probes.
 */
export function markNames(root: SqlNode, twins: Twins): string[] {
  const references: string[] = [];
  const mark = (name: string) => marked(name, twins);
  const tables = wordsIn(nodesIn(root)).aliases;
  const pending: [SqlNode, Map<string, number>][] = [[root, new Map()]];
  for (const [node, outer] of pending) {
    // Equal expressions of one scope share their probes, so that GROUP BY still finds them equal.
    const probes = node.type === 'SELECT_NODE' || isLambda(node) ? new Map<string, number>() : outer;
    const probe = (name: string, owner: unknown) => {
      if (!twins.has(folded(name))) return name;
      const key = `${folded(shapeOf(owner))}${name}`;
      if (!probes.has(key)) probes.set(key, references.push(name) - 1);
      return name + probeMark(probes.get(key) as number);
    };
    markDefinitions(node, mark);
    probeReferences(node, tables, probe);
    for (const child of childrenOf(node)) pending.push([child, probes]);
  }
  return references;
}

function isLambda(node: SqlNode): boolean {
  return node.syntax_type === 'LAMBDA_KEYWORD';
}

function markDefinitions(node: SqlNode, mark: (name: string) => string): void {
  for (const key of NAME_LISTS) if (node[key]) Object.assign(node, { [key]: node[key].map(mark) });
  for (const item of node.select_list ?? []) if (item.alias) Object.assign(item, { alias: mark(item.alias) });
  for (const entry of node.replace_list ?? []) Object.assign(entry, { key: mark(entry.key) });
  for (const entry of node.rename_list ?? []) Object.assign(entry, { value: mark(entry.value) });
  const qualified = [...(node.qualified_exclude_list ?? []), ...(node.rename_list ?? []).map(({ key }) => key)];
  for (const name of qualified) Object.assign(name, { column: mark(name.column) });
  if (node.type === 'TYPE' && node.alias) Object.assign(node, { alias: mark(node.alias) });
  for (const argument of MAKES_STRUCT.test(node.function_name ?? '') ? (node.arguments ?? []) : []) {
    if (!argument.name) continue;
    Object.assign(argument.expression, { alias: mark(argument.name) });
    Object.assign(argument, { name: mark(argument.name) });
  }
  if (!isLambda(node) || !node.lhs) return;
  for (const parameter of node.lhs.arguments?.map(({ expression }) => expression) ?? [node.lhs])
    Object.assign(parameter, { column_names: parameter.column_names?.map(mark) });
}

function probeReferences(
  node: SqlNode,
  tables: ReadonlySet<string>,
  probe: (name: string, owner: unknown) => string,
): void {
  const probePath = (path: readonly string[]) =>
    path.map((name, index) =>
      index === 0 && path.length > 1 && tables.has(folded(name)) ? name : probe(name, path.slice(0, index)),
    );
  if (node.column_names) Object.assign(node, { column_names: probePath(node.column_names) });
  if (node.relation_name && !tables.has(folded(node.relation_name)))
    Object.assign(node, { relation_name: probe(node.relation_name, []) });
  // In `o.name.upper()`, what precedes the function is a column.
  if (node.function_name && node.qualified_name && node.qualified_name.path.length > 1) {
    const { path } = node.qualified_name;
    const owner = probePath(path.slice(0, -1));
    Object.assign(node, {
      qualified_name: { path: [...owner, path.at(-1)] },
      schema: owner.at(-1),
      catalog: owner.at(-2),
    });
  }
  const isOperator = node.type === 'STRUCT_EXTRACT' || node.type === 'ARRAY_EXTRACT';
  const operands = EXTRACTS.test(node.function_name ?? '') ? node.arguments?.map((each) => each.expression) : undefined;
  const [owner, key] = (isOperator ? node.children : operands) ?? [];
  if (key?.literal?.kind === 'STRING' && key.literal.text)
    Object.assign(key.literal, { text: probe(key.literal.text, owner) });
}
