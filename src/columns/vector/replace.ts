import { copyRange, viewOf } from '../../support/bytes.js';
import { concat, take } from './select.js';
import type { Vector } from './vector.js';

/** The vector with `values` in place of those at `indices`. It may be overwritten. */
export function withValuesReplaced(vector: Vector, indices: Int32Array, values: Vector): Vector {
  if (vector.kind === 'fixed' && values.kind === 'fixed' && !vector.validity && !values.validity) {
    const [{ width }, from, to] = [vector, viewOf(values.data), viewOf(vector.data)];
    for (let i = 0; i < indices.length; i++) copyRange(from, i * width, width, to, indices[i] * width);
    return vector;
  }
  const order = new Int32Array(vector.length);
  for (let row = 0; row < order.length; row++) order[row] = row;
  for (let i = 0; i < indices.length; i++) order[indices[i]] = vector.length + i;
  return take(concat([vector, values]), order);
}
