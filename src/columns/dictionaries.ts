// The dictionary that a column was stored with, kept so that rows can share its values without searching for repeats.
import type { IcebergType } from '../spec/types.js';
import type { FixedVector, Vector } from './vector.js';

export interface Dictionary {
  readonly entries: Vector;
  /** For each slot of the column, the 32-bit index of its entry, or null. */
  readonly indices: FixedVector;
}

/** Their values take memory of their own, and cannot be changed. */
const SHAREABLE_KINDS = new Set<IcebergType['kind']>(['long', 'float', 'double', 'decimal', 'string', 'uuid']);

/** By identity, so that a column made from another never takes over a dictionary that no longer fits. */
const dictionaries = new WeakMap<Vector, Dictionary>();

export function isShareable(type: IcebergType): boolean {
  return SHAREABLE_KINDS.has(type.kind);
}

export function rememberDictionary(vector: Vector, dictionary: Dictionary): void {
  dictionaries.set(vector, dictionary);
}

export function dictionaryOf(vector: Vector): Dictionary | undefined {
  return dictionaries.get(vector);
}
