import type { TableHandle } from '../commit/table-handle.js';

export const handles = new WeakMap<object, TableHandle>();

/** The engine's side of a table, for the parts of icecore that are built on it. */
export function handleOf(table: object): TableHandle {
  return handles.get(table) as TableHandle;
}
