// Columns as one schema has them, to columns as another does: matched by field id, at every depth.

import { unitsPerDay } from '../../spec/datum.js';
import { floorDivide } from '../../spec/temporal.js';
import {
  childFields,
  fractionDigits,
  type IcebergType,
  isFloatingPoint,
  isPrimitive,
  isTimestamp,
  type NestedField,
  typeToString,
} from '../../spec/types.js';
import { UnsupportedFeatureError } from '../../support/errors.js';
import { longVector } from '../vector/datums.js';
import { elementOf, nullVector, widthOf } from '../vector/layout.js';
import {
  type Batch,
  bytesVector,
  evenOffsets,
  type FixedVector,
  fixedVector,
  floats,
  int32s,
  int64s,
  type ListVector,
  type StructVector,
  type Vector,
} from '../vector/vector.js';
import { defaultVector } from './from-values.js';

/** Values for a field that the source lacks, ahead of its initial default. */
export type MissingColumns = (field: NestedField, length: number) => Vector | undefined;

export function evolveBatch(
  batch: Batch,
  from: readonly NestedField[],
  to: readonly NestedField[],
  missing?: MissingColumns,
): Batch {
  if (from === to) return batch;
  const indexOf = new Map(from.map((field, index) => [field.id, index]));
  const columns = to.map((field) => {
    const index = indexOf.get(field.id);
    if (index !== undefined) return evolve(batch.columns[index], from[index], field, missing);
    return missing?.(field, batch.length) ?? defaultVector(field, 'initialDefault', batch.length);
  });
  return { length: batch.length, columns };
}

function evolve(vector: Vector, source: NestedField, target: NestedField, missing?: MissingColumns): Vector {
  const [from, to] = [source.type, target.type];
  if (from === to) return vector;
  if (from.kind === 'unknown' || to.kind === 'unknown') return nullVector(to, vector.length);
  if (from.kind === 'struct' && to.kind === 'struct') {
    const batch = { length: vector.length, columns: (vector as StructVector).children };
    const children = evolveBatch(batch, from.fields, to.fields, missing).columns;
    const isSame = children.length === batch.columns.length && children.every((child, i) => child === batch.columns[i]);
    return isSame ? vector : { ...(vector as StructVector), children };
  }
  if ((from.kind === 'list' && to.kind === 'list') || (from.kind === 'map' && to.kind === 'map')) {
    // Elements, keys and values are told by their position, as some files give them no ids.
    const ids = childFields(to).map((field) => field.id);
    const aligned =
      from.kind === 'list' ? from : { ...from, key: { ...from.key, id: ids[0] }, value: { ...from.value, id: ids[1] } };
    const list = vector as ListVector;
    const elements = evolve(list.elements, elementOf(aligned), elementOf(to));
    return elements === list.elements ? list : { ...list, elements };
  }
  const promoted = isPrimitive(from) && isPrimitive(to) ? promote(vector, from, to) : undefined;
  if (promoted) return promoted;
  throw new UnsupportedFeatureError(
    `column "${target.name}" is stored as ${typeToString(from)}, which cannot be read as ${typeToString(to)}`,
  );
}

/** The spec's promotions, and the looser annotations that files from outside Iceberg have. */
function promote(vector: Vector, from: IcebergType, to: IcebergType): Vector | undefined {
  const { length, validity } = vector;
  if (vector.kind === 'struct') return to.kind === 'variant' ? vector : undefined;
  if (vector.kind !== 'fixed') return widthOf(to) === undefined && to.kind !== 'variant' ? vector : undefined;
  if (from.kind === 'decimal' || to.kind === 'decimal') {
    return from.kind === 'decimal' && to.kind === 'decimal' && from.scale === to.scale ? vector : undefined;
  }
  if (from.kind === 'fixed' || from.kind === 'uuid') {
    if (to.kind === 'binary') return bytesVector(evenOffsets(length, vector.width), vector.data, validity);
    return (to.kind === 'fixed' || to.kind === 'uuid') && widthOf(to) === vector.width ? vector : undefined;
  }
  if (from.kind === to.kind) return vector;
  if (isFloatingPoint(from) || isFloatingPoint(to)) {
    return from.kind === 'float' && to.kind === 'double'
      ? fixedVector(8, length, Float64Array.from(floats(vector)), validity)
      : undefined;
  }
  if (from.kind === 'int' && to.kind === 'long') return widen(vector);
  if (from.kind === 'date' && isTimestamp(to)) return mapLongs(widen(vector), (days) => days * unitsPerDay(to));
  if (isTimestamp(from) && isTimestamp(to) && fractionDigits(from) !== fractionDigits(to)) {
    return mapLongs(
      vector,
      fractionDigits(to) === 9 ? (micros) => micros * 1000n : (nanos) => floorDivide(nanos, 1000n),
    );
  }
  const isUnannotated = (from.kind === 'int' || from.kind === 'long') && to.kind !== 'fixed';
  const sameMeaning =
    isUnannotated || (isTimestamp(from) && isTimestamp(to)) || (from.kind === 'date' && to.kind === 'int');
  return sameMeaning && widthOf(to) === vector.width ? vector : undefined;
}

export function widen(vector: FixedVector): FixedVector {
  const ints = int32s(vector);
  return { ...longVector(vector.length, (i) => ints[i]), validity: vector.validity };
}

export function mapLongs(vector: FixedVector, convert: (value: bigint, index: number) => bigint): FixedVector {
  return fixedVector(8, vector.length, int64s(vector).map(convert), vector.validity);
}
