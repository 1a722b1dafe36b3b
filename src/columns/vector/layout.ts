import type { IcebergType, NestedField, StructType } from '../../spec/types.js';
import { NO_BYTES } from '../../support/bytes.js';
import { type Batch, bytesVector, fixedVector, listVector, structVector, type Vector } from './vector.js';

/** The bytes per slot of a type that is held in a fixed vector. */
export function widthOf(type: IcebergType): number | undefined {
  switch (type.kind) {
    case 'unknown':
      return 0;
    case 'boolean':
      return 1;
    case 'int':
    case 'date':
    case 'float':
      return 4;
    case 'long':
    case 'double':
    case 'time':
    case 'timestamp':
    case 'timestamptz':
    case 'timestamp_ns':
    case 'timestamptz_ns':
      return 8;
    case 'decimal':
    case 'uuid':
      return 16;
    case 'fixed':
      return type.length;
    default:
      return undefined;
  }
}

/** The two parts of a variant. They have no field ids. */
export const VARIANT_PARTS: StructType = {
  kind: 'struct',
  fields: ['metadata', 'value'].map((name) => ({ id: -1, name, required: true, type: { kind: 'binary' } })),
};

/** What a list vector of this type holds: the element, or a map's struct of key and value. */
export function elementOf(type: IcebergType & { kind: 'list' | 'map' }): NestedField {
  if (type.kind === 'list') return type.element;
  return { id: -1, name: 'entries', required: true, type: { kind: 'struct', fields: [type.key, type.value] } };
}

export function nullVector(type: IcebergType, length: number): Vector {
  const validity = new Uint8Array((length + 7) >>> 3);
  if (type.kind === 'struct' || type.kind === 'variant') {
    const { fields } = type.kind === 'struct' ? type : VARIANT_PARTS;
    return structVector(
      length,
      fields.map((field) => nullVector(field.type, length)),
      validity,
    );
  }
  if (type.kind === 'list' || type.kind === 'map') {
    return listVector(new Int32Array(length + 1), nullVector(elementOf(type).type, 0), validity);
  }
  const width = widthOf(type);
  if (width === undefined) return bytesVector(new Int32Array(length + 1), NO_BYTES, validity);
  return fixedVector(width, length, new Uint8Array(width * length), validity);
}

export function emptyBatch(fields: readonly NestedField[]): Batch {
  return { length: 0, columns: fields.map((field) => nullVector(field.type, 0)) };
}

/** Valid where both are. */
export function bothValid(a: Uint8Array | null, b: Uint8Array | null, length: number): Uint8Array | null {
  if (a === null || b === null) return a ?? b;
  const validity = new Uint8Array((length + 7) >>> 3);
  for (let i = 0; i < validity.length; i++) validity[i] = a[i] & b[i];
  return validity;
}

/** The vector of a field that may lie inside structs; it is null wherever one of those is. */
export function columnById(batch: Batch, fields: readonly NestedField[], id: number): Vector {
  const found = findColumn(batch.columns, fields, id);
  if (!found) throw new RangeError(`field ${id} was not read`);
  return found;
}

function findColumn(columns: readonly Vector[], fields: readonly NestedField[], id: number): Vector | undefined {
  for (const [index, field] of fields.entries()) {
    const column = columns[index];
    if (field.id === id) return column;
    const child =
      field.type.kind === 'struct' && column.kind === 'struct' && findColumn(column.children, field.type.fields, id);
    if (child) return { ...child, validity: bothValid(column.validity, child.validity, column.length) };
  }
  return undefined;
}
