// How a scan's options shape its rows, and the check that keeps a typed handle's row type true.
import type { ScanOptions } from '../engine/read/scan-request.js';
import type { AnySchema, UntypedRow } from '../spec/schema.js';
import type { Simplify } from '../spec/schema-builder.js';
import { childFields, isPrimitive, type NestedField, sameType, typeToString } from '../spec/types.js';
import type { TimestampStyle } from '../spec/values.js';
import type { Variant } from '../spec/variant/variant.js';

export interface MetadataColumns {
  _file: string;
  _pos: bigint;
  _deleted: boolean;
  _spec_id: number;
  _partition: UntypedRow | null;
  _row_id: bigint | null;
  _last_updated_sequence_number: bigint | null;
}

export type FieldName<Row> = (keyof Row & string) | `${keyof Row & string}.${string}` | keyof MetadataColumns | '*';

type Below<Name extends string, Paths> = Paths extends `${Name}.${infer Rest}` ? Rest : never;

/** The parts of `Value` that dotted `Paths` name. Through a list or a map, it is not worked out. */
type Picked<Value, Paths> = Value extends null
  ? null
  : Value extends readonly unknown[] | Map<unknown, unknown>
    ? unknown
    : {
        [Name in keyof Value & string as Name extends Paths
          ? Name
          : [Below<Name, Paths>] extends [never]
            ? never
            : Name]: Name extends Paths ? Value[Name] : Picked<Value[Name], Below<Name, Paths>>;
      };

export type Selected<Row, Fields extends readonly string[] | undefined> = Fields extends readonly string[]
  ? string extends keyof Row
    ? Row
    : string extends Fields[number]
      ? Partial<Row>
      : Simplify<
          ('*' extends Fields[number] ? Row : Picked<Row, Fields[number]>) &
            Picked<Omit<MetadataColumns, keyof Row>, Fields[number]>
        >
  : Row;

export type Styled<Value, Style extends TimestampStyle> = [Style] extends ['date']
  ? Value
  : Value extends Date
    ? { date: Date; string: string; bigint: bigint }[Style]
    : Value extends Uint8Array | Variant
      ? Value
      : Value extends Map<infer Key, infer Item>
        ? Map<Styled<Key, Style>, Styled<Item, Style>>
        : Value extends object
          ? { [Name in keyof Value]: Styled<Value[Name], Style> }
          : Value;

/** Why rows of `actual` would not be of the type that `declared` stands for. Columns that it does not name do no harm. */
export function misfit(
  declared: Pick<AnySchema, 'fields'>,
  actual: Pick<AnySchema, 'fields'>,
  parent = '',
): string | undefined {
  for (const field of declared.fields) {
    const name = parent + field.name;
    const found: NestedField | undefined = actual.fields.find((each) => each.name === field.name);
    if (!found) return `it has no column "${name}"`;
    if (field.required && !found.required) return `"${name}" is optional in it`;
    if (isPrimitive(field.type) ? !sameType(field.type, found.type) : field.type.kind !== found.type.kind) {
      return `"${name}" is a ${typeToString(found.type)} in it, not a ${typeToString(field.type)}`;
    }
    const inner = misfit({ fields: childFields(field.type) }, { fields: childFields(found.type) }, `${name}.`);
    if (inner) return inner;
  }
  return undefined;
}

export type TypedScanOptions<Row, Fields, Style> = Omit<
  ScanOptions<Row>,
  'selectedFields' | 'timestamps' | 'schema'
> & {
  readonly selectedFields?: Fields;
  readonly timestamps?: Style;
  readonly schema?: 'current';
};
