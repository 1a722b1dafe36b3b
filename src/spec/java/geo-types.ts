import type { IcebergType } from '../types.js';

export const EDGE_ALGORITHMS = ['spherical', 'vincenty', 'thomas', 'andoyer', 'karney'];

/** The CRS is written inside the type's name, with no way to quote it. */
export function hasLoadableCrs(type: IcebergType): boolean {
  if ((type.kind !== 'geometry' && type.kind !== 'geography') || !type.crs) return true;
  const delimiter = type.kind === 'geometry' ? ')' : ',';
  return typeof type.crs === 'string' && !type.crs.includes(delimiter) && !/^[\s']|[\s']$|[\n\r]/.test(type.crs);
}

export function hasLoadableAlgorithm(type: IcebergType): boolean {
  return type.kind !== 'geography' || !type.algorithm || EDGE_ALGORITHMS.includes(`${type.algorithm}`.toLowerCase());
}
