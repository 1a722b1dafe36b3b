import type { Json } from '../support/json.js';

export const SIMPLE_KINDS = [
  'boolean',
  'int',
  'long',
  'float',
  'double',
  'date',
  'time',
  'timestamp',
  'timestamptz',
  'timestamp_ns',
  'timestamptz_ns',
  'string',
  'uuid',
  'binary',
  'unknown',
  'variant',
] as const;

export type SimpleKind = (typeof SIMPLE_KINDS)[number];

/** Every type without fields of its own. The spec sets `variant` apart; here it is one of them. */
export type PrimitiveType =
  | { readonly kind: SimpleKind }
  | { readonly kind: 'decimal'; readonly precision: number; readonly scale: number }
  | { readonly kind: 'fixed'; readonly length: number }
  | { readonly kind: 'geometry'; readonly crs?: string }
  | { readonly kind: 'geography'; readonly crs?: string; readonly algorithm?: string };

export interface StructType {
  readonly kind: 'struct';
  readonly fields: readonly NestedField[];
}

export interface ListType {
  readonly kind: 'list';
  readonly element: NestedField;
}

export interface MapType {
  readonly kind: 'map';
  readonly key: NestedField;
  readonly value: NestedField;
}

export type IcebergType = PrimitiveType | StructType | ListType | MapType;

export interface NestedField {
  readonly id: number;
  readonly name: string;
  readonly required: boolean;
  readonly type: IcebergType;
  readonly doc?: string;
  /** The value of rows written before the field was added, in the spec's JSON single-value form. */
  readonly initialDefault?: Json;
  /** The value of new rows that leave the field out, in the same form. */
  readonly writeDefault?: Json;
}

/** How deep types may nest: far above real use, and far below the stack's limit. */
export const MAX_TYPE_DEPTH = 100;

export function isPrimitive(type: IcebergType): type is PrimitiveType {
  return type.kind !== 'struct' && type.kind !== 'list' && type.kind !== 'map';
}

export function isFloatingPoint({ kind }: IcebergType): boolean {
  return kind === 'float' || kind === 'double';
}

export function isTimestamp({ kind }: IcebergType): boolean {
  return kind === 'timestamp' || kind === 'timestamptz' || kind === 'timestamp_ns' || kind === 'timestamptz_ns';
}

export function hasZone({ kind }: IcebergType): boolean {
  return kind === 'timestamptz' || kind === 'timestamptz_ns';
}

/** The digits that a time or timestamp keeps after the second. */
export function fractionDigits({ kind }: IcebergType): 6 | 9 {
  return kind === 'timestamp_ns' || kind === 'timestamptz_ns' ? 9 : 6;
}

/** Whether values have an order, and so can have bounds, be compared in filters and be sorted on. */
export function isOrdered(type: IcebergType): type is PrimitiveType {
  return isPrimitive(type) && !['unknown', 'variant', 'geometry', 'geography'].includes(type.kind);
}

export function needsFormatVersion3({ kind }: IcebergType): boolean {
  return ['timestamp_ns', 'timestamptz_ns', 'unknown', 'variant', 'geometry', 'geography'].includes(kind);
}

export function childFields(type: IcebergType): readonly NestedField[] {
  if (type.kind === 'struct') return type.fields;
  if (type.kind === 'list') return [type.element];
  return type.kind === 'map' ? [type.key, type.value] : [];
}

/** The same kind of type, around other children. */
export function withChildFields(type: IcebergType, children: readonly NestedField[]): IcebergType {
  if (type.kind === 'struct') return { kind: 'struct', fields: children };
  if (type.kind === 'list') return { kind: 'list', element: children[0] };
  return type.kind === 'map' ? { kind: 'map', key: children[0], value: children[1] } : type;
}

/** The spec's name of a primitive type, or a readable form of a nested one. */
export function typeToString(type: IcebergType): string {
  switch (type.kind) {
    case 'decimal':
      return `decimal(${type.precision}, ${type.scale})`;
    case 'fixed':
      return `fixed[${type.length}]`;
    case 'geometry':
      return type.crs ? `geometry(${type.crs})` : 'geometry';
    case 'geography':
      if (type.algorithm) return `geography(${type.crs || 'OGC:CRS84'}, ${type.algorithm})`;
      return type.crs ? `geography(${type.crs})` : 'geography';
    case 'struct':
      return `struct<${type.fields.map((field) => `${field.name}: ${typeToString(field.type)}`).join(', ')}>`;
    case 'list':
      return `list<${typeToString(type.element.type)}>`;
    case 'map':
      return `map<${typeToString(type.key.type)}, ${typeToString(type.value.type)}>`;
    default:
      return type.kind;
  }
}

export function sameType(a: IcebergType, b: IcebergType): boolean {
  return a === b || typeToString(a) === typeToString(b);
}

/** The spec's type promotions. */
export function canPromote(from: IcebergType, to: IcebergType, formatVersion: number): boolean {
  if (from.kind === 'decimal' && to.kind === 'decimal')
    return from.scale === to.scale && from.precision <= to.precision;
  if (from.kind === 'int') return to.kind === 'long';
  if (from.kind === 'float') return to.kind === 'double';
  if (formatVersion < 3) return false;
  return from.kind === 'unknown' || (from.kind === 'date' && (to.kind === 'timestamp' || to.kind === 'timestamp_ns'));
}
