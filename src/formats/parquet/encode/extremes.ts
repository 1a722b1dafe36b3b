// The least and greatest value of a page, found by index so that no JavaScript value is made for the others.
import type { Distinct } from '../../../columns/compute/distinct.js';
import type { Kernels, Placed } from '../../../columns/vector/kernels.js';
import { type FixedVector, int32s, type Vector } from '../../../columns/vector/vector.js';
import { isFloatingPoint } from '../../../spec/types.js';
import type { LeafField } from '../file-schema.js';
import { PHYSICAL } from '../metadata.js';

export interface Extremes {
  /** Indices, or -1 where there is no value but NaN. */
  readonly least: number;
  readonly greatest: number;
  readonly nans: number;
}

/** Returns a function over a range that is not empty. `stored` holds `values` as the column stores them. */
export function extremesFinder(
  kernels: Kernels,
  values: Vector,
  stored: Placed,
  { type, leaf }: LeafField,
  dictionary: Distinct | undefined,
): (start: number, end: number) => Extremes {
  const isInteger = leaf.physical === PHYSICAL.int32 || leaf.physical === PHYSICAL.int64;
  if (type.kind === 'decimal' && !isInteger) return (start, end) => ofDecimals(values as FixedVector, start, end);
  const { run } = kernels;
  const { data } = stored;
  const ofNumbers = isInteger ? run.extremesOfIntegers : isFloatingPoint(type) ? run.extremesOfFloats : undefined;
  const offsets = ofNumbers ? 0 : kernels.offsetsOf(stored);
  const [out, rows] = [kernels.reserve(12), kernels.reserve((dictionary?.size ?? 0) * 4)];
  return (start, end) => {
    if (dictionary?.size === 1 && !isFloatingPoint(type)) return { least: start, greatest: start, nans: 0 };
    if (ofNumbers) ofNumbers(data, leaf.width as number, start, end, out);
    else if (dictionary && dictionary.size < end - start)
      run.extremesOfEntries(data, offsets, dictionary.indices, dictionary.size, rows, start, end, out);
    else run.extremesOfBytes(data, offsets, start, end, out);
    const [least, greatest, nans] = kernels.words(out, 3);
    return { least, greatest, nans };
  };
}

function ofDecimals(values: FixedVector, start: number, end: number): Extremes {
  const words = int32s(values);
  const unsigned = (a: number, b: number, word: number) => (words[a * 4 + word] >>> 0) - (words[b * 4 + word] >>> 0);
  const compare = (a: number, b: number) =>
    words[a * 4 + 3] - words[b * 4 + 3] || unsigned(a, b, 2) || unsigned(a, b, 1) || unsigned(a, b, 0);
  let [least, greatest] = [start, start];
  for (let i = start + 1; i < end; i++) {
    if (compare(i, greatest) > 0) greatest = i;
    else if (compare(i, least) < 0) least = i;
  }
  return { least, greatest, nans: 0 };
}
