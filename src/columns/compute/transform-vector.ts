import { murmur3, murmur3OfLong } from '../../spec/murmur3.js';
import { applyTransform, bucketOfHash, exactResultType, type Transform, unitOfDays } from '../../spec/transforms.js';
import type { IcebergType } from '../../spec/types.js';
import { datumAt, longAt, longVector, vectorOfDatums } from '../vector/datums.js';
import { nullVector } from '../vector/layout.js';
import { fixedVector, int32s, type Vector } from '../vector/vector.js';

/** A partition or sort transform of a whole column, as a vector of its `exactResultType`. */
export function transformVector(transform: Transform, source: IcebergType, vector: Vector): Vector {
  if (transform.kind === 'identity') return vector;
  if (transform.kind === 'void') return nullVector(source, vector.length);
  const quick = quickTransform(transform, source, vector);
  if (quick && transform.kind === 'hour') return { ...longVector(vector.length, quick), validity: vector.validity };
  if (quick) {
    const values = new Int32Array(vector.length);
    for (let i = 0; i < values.length; i++) values[i] = quick(i);
    return fixedVector(4, vector.length, values, vector.validity);
  }
  const type = exactResultType(transform, source);
  const datums = Array.from({ length: vector.length }, (_, i) => {
    const result = applyTransform(transform, source, datumAt(vector, source, i));
    return type.kind === 'long' && typeof result === 'number' ? BigInt(result) : result;
  });
  return vectorOfDatums(type, datums);
}

/** The usual transforms, without a value per row. */
function quickTransform(
  transform: Transform,
  source: IcebergType,
  vector: Vector,
): ((index: number) => number) | undefined {
  if (transform.kind === 'bucket' && vector.kind === 'bytes') {
    const { data, offsets } = vector;
    return (i) => bucketOfHash(murmur3(data, offsets[i], offsets[i + 1]), transform.count);
  }
  const isMicros = source.kind === 'timestamp' || source.kind === 'timestamptz';
  if (vector.kind !== 'fixed' || !(isMicros || ['int', 'date', 'long'].includes(source.kind))) return undefined;
  const words = int32s(vector);
  const { kind } = transform;
  if (transform.kind === 'bucket') {
    if (vector.width === 4) return (i) => bucketOfHash(murmur3OfLong(words[i], words[i] >> 31), transform.count);
    return (i) => bucketOfHash(murmur3OfLong(words[i * 2], words[i * 2 + 1]), transform.count);
  }
  if (kind !== 'year' && kind !== 'month' && kind !== 'day' && kind !== 'hour') return undefined;
  if (!isMicros) return (i) => unitOfDays(kind as 'day', words[i]);
  return (i) => {
    const micros = longAt(words, i);
    if (Math.abs(micros) > 2 ** 52) return applyTransform(transform, source, datumAt(vector, source, i)) as number;
    return kind === 'hour' ? Math.floor(micros / 3_600_000_000) : unitOfDays(kind, Math.floor(micros / 86_400_000_000));
  };
}
