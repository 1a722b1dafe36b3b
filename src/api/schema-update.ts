import { type SchemaInput, toSchema } from '../columns/convert/schema-input.js';
import type { ColumnPath } from '../engine/change/alter/schema-editor.js';
import type { SchemaEdit } from '../engine/change/alter/update-schema.js';
import type { UntypedRow } from '../spec/schema.js';
import { type ColumnsInput, type ColumnsRow, type ColumnType, fieldOf, type Simplify } from '../spec/schema-builder.js';

/** A table or a transaction, as a function of its row types: `handle` is written in terms of `this['row']` and `this['input']`. */
export interface HandleKind {
  readonly row: unknown;
  readonly input: unknown;
  readonly handle: unknown;
}

/** What `commit` resolves to: the handle that the update came from, with its new row types. */
type Retyped<Kind extends HandleKind, Row, Input> = (Kind & { readonly row: Row; readonly input: Input })['handle'];

/** A change inside a column, or of a column that the compiler cannot name, makes the rows untyped. */
type IsTopLevel<Row, Name> = string extends keyof Row | Name
  ? false
  : Name extends `${string}.${string}` | readonly string[]
    ? false
    : true;
type Edited<Kind extends HandleKind, Row, Name, NewRow, NewInput> =
  IsTopLevel<Row, Name> extends true
    ? SchemaUpdate<Simplify<NewRow>, Simplify<NewInput>, Kind>
    : SchemaUpdate<UntypedRow, UntypedRow, Kind>;
type Renamed<T, From, To extends string> = { [Name in keyof T as Name extends From ? To : Name]: T[Name] };
type Without<T, Name> = Omit<T, Name & string>;
type One<Name, Type extends ColumnType> = Record<Name & string, Type>;
type NullsOf<T, Name> = Extract<T[Name & keyof T], null>;
type Retype<T, Name, Value> = { [Key in keyof T]: Key extends Name ? Value | NullsOf<T, Name> : T[Key] };

/**
 * Changes to a schema, none of which rewrites data. Each sees the ones before it; `commit` makes them all at once.
 *
 * @example
 * await table.updateSchema().addColumn('country', t.string().optional()).renameColumn('name', 'store_name').commit();
 */
export class SchemaUpdate<Row, Input, Kind extends HandleKind> {
  readonly #edits: SchemaEdit[] = [];
  readonly #commit: (edits: readonly SchemaEdit[]) => Promise<unknown>;

  constructor(commit: (edits: readonly SchemaEdit[]) => Promise<unknown>) {
    this.#commit = commit;
  }

  /** `'address.zip'` adds to a struct; `['a.b']` adds a column with a dot in its name. */
  addColumn<const Name extends ColumnPath, Type extends ColumnType>(
    column: Name,
    type: Type,
  ): Edited<Kind, Row, Name, Row & ColumnsRow<One<Name, Type>>, Input & ColumnsInput<One<Name, Type>>> {
    const field = fieldOf(String(column), type);
    return this.#then((editor) => editor.add(column, field));
  }

  deleteColumn<const Name extends ColumnPath>(
    column: Name,
  ): Edited<Kind, Row, Name, Without<Row, Name>, Without<Input, Name>> {
    return this.#then((editor) => editor.delete(column));
  }

  renameColumn<const Name extends ColumnPath, const To extends string>(
    column: Name,
    name: To,
  ): Edited<Kind, Row, Name, Renamed<Row, Name, To>, Renamed<Input, Name, To>> {
    return this.#then((editor) => editor.rename(column, name));
  }

  /** Widens a type, such as `int` to `t.long()`. Whether the column is optional stays as it is. */
  widenColumn<const Name extends ColumnPath, Value, Accepted>(
    column: Name,
    type: ColumnType<Value, Accepted, false>,
  ): Edited<Kind, Row, Name, Retype<Row, Name, Value>, Retype<Input, Name, Accepted>> {
    const field = fieldOf(String(column), type);
    return this.#then((editor) => editor.setType(column, field.type));
  }

  /** Gives a column the type, the optionality and the doc of a builder. */
  updateColumn<const Name extends ColumnPath, Type extends ColumnType>(
    column: Name,
    type: Type,
  ): Edited<
    Kind,
    Row,
    Name,
    Without<Row, Name> & ColumnsRow<One<Name, Type>>,
    Without<Input, Name> & ColumnsInput<One<Name, Type>>
  > {
    const field = fieldOf(String(column), type);
    return this.#then((editor) => {
      editor.setType(column, field.type);
      editor.setRequired(column, field.required);
      if (field.doc !== undefined) editor.setDoc(column, field.doc);
      if (field.writeDefault !== undefined) editor.setStoredDefault(column, field.writeDefault);
    });
  }

  makeColumnOptional<const Name extends ColumnPath>(
    column: Name,
  ): Edited<
    Kind,
    Row,
    Name,
    Retype<Row, Name, Row[Name & keyof Row] | null>,
    Without<Input, Name> & Partial<Record<Name & string, Input[Name & keyof Input] | null>>
  > {
    return this.#then((editor) => editor.setRequired(column, false));
  }

  /** The value of future rows that leave the column out; `null` removes it. Needs format version 3. */
  setDefaultValue(column: ColumnPath, value: unknown): this {
    return this.#then((editor) => editor.setDefault(column, value));
  }

  setDoc(column: ColumnPath, doc: string | null): this {
    return this.#then((editor) => editor.setDoc(column, doc === null ? undefined : String(doc)));
  }

  setIdentifierFields(...columns: ColumnPath[]): this {
    return this.#then((editor) => editor.setIdentifierFields(columns));
  }

  moveFirst(column: ColumnPath): this {
    return this.#then((editor) => editor.move(column, 'before'));
  }

  moveBefore(column: ColumnPath, sibling: ColumnPath): this {
    return this.#then((editor) => editor.move(column, 'before', sibling));
  }

  moveAfter(column: ColumnPath, sibling: ColumnPath): this {
    return this.#then((editor) => editor.move(column, 'after', sibling));
  }

  /** Adds the other schema's new columns as optional ones, and widens or relaxes those that it has so. */
  unionByName(other: SchemaInput): SchemaUpdate<UntypedRow, UntypedRow, Kind> {
    const { fields } = toSchema(other);
    return this.#then((editor) => editor.union(fields));
  }

  commit(): Promise<Retyped<Kind, Row, Input>> {
    return this.#commit([...this.#edits]) as never;
  }

  #then(edit: SchemaEdit): never {
    this.#edits.push(edit);
    return this as never;
  }
}
