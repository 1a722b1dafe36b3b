// The dictionary that a column was stored with, kept so that rows can share its values without searching for repeats.
import type { IcebergType } from '../../spec/types.js';

/** Their values take memory of their own, and cannot be changed. */
const SHAREABLE_KINDS = new Set<IcebergType['kind']>(['long', 'float', 'double', 'decimal', 'string', 'uuid']);

export function isShareable(type: IcebergType): boolean {
  return SHAREABLE_KINDS.has(type.kind);
}
