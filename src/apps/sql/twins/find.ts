import { childFields, type NestedField } from '../../../spec/types.js';
import type { SqlNode } from '../syntax/tree.js';
import { type Twins, twinsAmong } from './marks.js';

/** The twins among the columns that a statement reads, at any depth, and among those that it makes. */
export function findTwins(relations: readonly (readonly NestedField[])[], nodes: readonly SqlNode[]): Twins {
  const structs = [...relations];
  for (const fields of structs) for (const { type } of fields) structs.push(childFields(type));
  const stored = structs.map((fields) => fields.map(({ name }) => name));
  const defined = new Set([...stored.flat(), ...nodes.flatMap(({ alias }) => alias ?? [])]);
  const inner = new Set(nodes.flatMap((node) => [node.subquery?.node, node.query_node]));
  const made = nodes.map((node) => namesMadeBy(node, (name) => inner.has(node) && defined.has(name)));
  return new Set([...stored, ...made].flatMap(twinsAmong));
}

/** A column that is only passed on counts where `isPassedOn`, as `SELECT id, ID` may well name one column twice. */
function namesMadeBy(node: SqlNode, isPassedOn: (name: string) => boolean): readonly string[] {
  if (node.select_list)
    return node.select_list.flatMap(
      ({ alias, column_names = [] }) => alias ?? column_names.slice(-1).filter(isPassedOn),
    );
  return node.column_name_alias ?? node.aliases ?? node.arguments?.flatMap(({ name }) => name ?? []) ?? [];
}
