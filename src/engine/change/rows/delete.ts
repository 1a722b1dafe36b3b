import { bindFilter } from '../../expressions/bind.js';
import type { RowChange } from './row-change.js';

export function deleteChange(filter: unknown, call = 'delete'): RowChange {
  return { kind: 'delete', matcher: (schema) => ({ filter: bindFilter(filter, schema, { guarding: call }) }) };
}
