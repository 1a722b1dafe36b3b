import { ValidationError } from '../support/errors.js';
import { describeValue, isPlainObject } from '../support/options.js';
import { defaultToJson } from './default-values.js';
import { assignFieldIds } from './field-ids.js';
import { Schema } from './schema.js';
import { decimalType, fixedType } from './schema-json.js';
import type { IcebergType, NestedField, SimpleKind } from './types.js';
import type { Variant } from './variant/variant.js';
import { defined } from './wire.js';

/**
 * A column's type, before it has a name or an id. `Value` is what is read, `Input` what can be written, and
 * `Omissible` whether a row may leave it out.
 */
export class ColumnType<Value = unknown, Input = Value, Omissible extends boolean = boolean> {
  declare readonly types?: { readonly value: Value; readonly input: Input; readonly omissible: Omissible };
  /** @internal */
  readonly definition: Omit<NestedField, 'id' | 'name'>;

  constructor(definition: Omit<NestedField, 'id' | 'name'>) {
    this.definition = definition;
  }

  /** Allows null. */
  optional(): ColumnType<Value | null, Input | null, true> {
    return new ColumnType({ ...this.definition, required: false });
  }

  doc(text: string): ColumnType<Value, Input, Omissible> {
    if (typeof text !== 'string') throw new ValidationError(`A doc must be a string, not ${describeValue(text)}.`);
    return new ColumnType({ ...this.definition, doc: text });
  }

  /** The value of rows that leave the column out, and of rows older than the column. Needs `formatVersion: 3`. */
  default(value: Input): ColumnType<Value, Input, true> {
    const json = defaultToJson(this.definition.type, value) ?? undefined;
    return new ColumnType(defined({ ...this.definition, initialDefault: json, writeDefault: json }));
  }
}

export type Columns = Readonly<Record<string, ColumnType>>;
export type Simplify<T> = { [K in keyof T]: T[K] } & {};
type TypesOf<C extends ColumnType> = NonNullable<C['types']>;
type OmissibleNames<C extends Columns> = {
  [K in keyof C]: TypesOf<C[K]>['omissible'] extends true ? K : never;
}[keyof C];

export type ColumnsRow<C extends Columns> = Simplify<{ -readonly [K in keyof C]: TypesOf<C[K]>['value'] }>;
export type ColumnsInput<C extends Columns> = Simplify<
  { -readonly [K in Exclude<keyof C, OmissibleNames<C>>]: TypesOf<C[K]>['input'] } & {
    -readonly [K in OmissibleNames<C>]?: TypesOf<C[K]>['input'];
  }
>;

type Mandatory<Value, Input = Value> = ColumnType<Value, Input, false>;
type Timestamp = Mandatory<Date, Date | string | bigint>;
type MapInput<Key, Value> = ReadonlyMap<Key, Value> | (string extends Key ? Readonly<Record<string, Value>> : never);

function column<Value, Input>(type: IcebergType): Mandatory<Value, Input> {
  return new ColumnType({ type, required: true });
}

function simple<Value, Input>(kind: SimpleKind): Mandatory<Value, Input> {
  return column({ kind });
}

export function fieldOf(name: string, type: ColumnType): NestedField {
  if (!isPlainObject(type?.definition)) {
    throw new ValidationError(`The type of "${name}" is ${describeValue(type)}. Use a builder such as t.string().`);
  }
  return { id: 0, name, ...type.definition };
}

function fieldsOf(columns: Columns): NestedField[] {
  if (!isPlainObject(columns)) throw new ValidationError('Give columns as an object, such as { id: t.long() }.');
  return Object.entries(columns).map(([name, type]) => fieldOf(name, type));
}

/** The builders of column types. A column is required unless it is made `.optional()`. */
export const t = {
  boolean: (): Mandatory<boolean> => simple('boolean'),
  int: (): Mandatory<number> => simple('int'),
  long: (): Mandatory<bigint, bigint | number> => simple('long'),
  float: (): Mandatory<number> => simple('float'),
  double: (): Mandatory<number> => simple('double'),
  decimal: (precision: number, scale: number): Mandatory<string, string | number | bigint> =>
    column(decimalType(precision, scale)),
  date: (): Mandatory<string, string | Date> => simple('date'),
  time: (): Mandatory<string> => simple('time'),
  timestamp: (): Timestamp => simple('timestamp'),
  timestamptz: (): Timestamp => simple('timestamptz'),
  timestampNs: (): Timestamp => simple('timestamp_ns'),
  timestamptzNs: (): Timestamp => simple('timestamptz_ns'),
  string: (): Mandatory<string> => simple('string'),
  uuid: (): Mandatory<string> => simple('uuid'),
  binary: (): Mandatory<Uint8Array> => simple('binary'),
  fixed: (length: number): Mandatory<Uint8Array> => column(fixedType(length)),
  variant: (): Mandatory<Variant, Variant | object | string | number | bigint | boolean> => simple('variant'),
  geometry: (crs?: string): Mandatory<Uint8Array> => column(defined({ kind: 'geometry', crs })),
  geography: (crs?: string, algorithm?: string): Mandatory<Uint8Array> =>
    column(defined({ kind: 'geography', crs, algorithm })),
  unknown: (): ColumnType<null, null, true> => new ColumnType({ type: { kind: 'unknown' }, required: false }),
  struct: <C extends Columns>(columns: C): Mandatory<ColumnsRow<C>, ColumnsInput<C>> =>
    column({ kind: 'struct', fields: fieldsOf(columns) }),
  list: <Value, Input>(element: ColumnType<Value, Input>): Mandatory<Value[], readonly Input[]> =>
    column({ kind: 'list', element: fieldOf('element', element) }),
  map: <Key, KeyInput, Value, Input>(
    key: ColumnType<Key, KeyInput>,
    value: ColumnType<Value, Input>,
  ): Mandatory<Map<Key, Value>, MapInput<KeyInput, Input>> => {
    if (!fieldOf('key', key).required) throw new ValidationError('The keys of a map cannot be optional.');
    return column({ kind: 'map', key: fieldOf('key', key), value: fieldOf('value', value) });
  },
};

/**
 * A schema, with row types inferred from the columns.
 *
 * @example
 * const products = schema({ product_id: t.string(), unit_cost: t.double(), note: t.string().optional() });
 */
export function schema<C extends Columns>(columns: C): Schema<ColumnsRow<C>, ColumnsInput<C>> {
  let lastId = 0;
  return new Schema<ColumnsRow<C>, ColumnsInput<C>>(assignFieldIds(fieldsOf(columns), () => ++lastId)).declare();
}
