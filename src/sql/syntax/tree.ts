/** A node of DuckDB's parse tree, with the members that planning reads. Empty members are left out. */
export interface SqlNode {
  readonly type?: string;
  readonly alias?: string;
  /** In bytes of UTF-8. */
  readonly query_location?: number;
  readonly cte_map?: { readonly map?: readonly { readonly key: string; readonly value: SqlNode }[] };
  readonly query_node?: SqlNode;
  readonly cte_name?: string;

  readonly select_list?: readonly SqlNode[];
  readonly from_table?: SqlNode;
  readonly where_clause?: SqlNode;
  readonly modifiers?: readonly SqlNode[];
  readonly aggregate_handling?: string;
  readonly sample?: object;
  readonly limit?: SqlNode;
  readonly offset?: SqlNode;
  readonly limit_type?: string;
  readonly show_type?: string;
  readonly query?: SqlNode;

  readonly table_name?: string;
  readonly column_name_alias?: readonly string[];
  readonly function?: SqlNode;
  readonly join_type?: string;
  readonly ref_type?: string;
  readonly condition?: SqlNode;
  readonly using_columns?: readonly string[];

  readonly left?: SqlNode;
  readonly right?: SqlNode;
  readonly child?: SqlNode;
  readonly children?: readonly SqlNode[];
  readonly input?: SqlNode;
  readonly lower?: SqlNode;
  readonly upper?: SqlNode;
  readonly column_names?: readonly string[];
  readonly function_name?: string;
  readonly arguments?: readonly { readonly expression: SqlNode }[];
  readonly literal?: { readonly kind: string; readonly text?: string };
  readonly identifier?: string;
  readonly type_expr?: { readonly type_name?: string; readonly children?: readonly unknown[] };
}

export function childrenOf(node: SqlNode): SqlNode[] {
  return Object.values(node).filter((value) => typeof value === 'object' && value !== null);
}

/** The node and all below it. */
export function nodesIn(root: SqlNode): SqlNode[] {
  const nodes = [root];
  for (const node of nodes) for (const child of childrenOf(node)) nodes.push(child);
  return nodes;
}
