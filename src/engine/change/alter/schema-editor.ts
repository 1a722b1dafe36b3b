// Edits of a schema that need no data rewritten. Each sees the result of the one before.
import { defaultToJson } from '../../../spec/default-values.js';
import { assignFieldIds } from '../../../spec/field-ids.js';
import { pathName, requirePath, Schema } from '../../../spec/schema.js';
import { currentSchema, type TableMetadata } from '../../../spec/table-metadata.js';
import {
  canPromote,
  childFields,
  type IcebergType,
  isPrimitive,
  type NestedField,
  sameType,
  typeToString,
  withChildFields,
} from '../../../spec/types.js';
import { defined } from '../../../spec/wire.js';
import { ValidationError } from '../../../support/errors.js';

/** A dotted name, or its parts. */
export type ColumnPath = string | readonly string[];

export interface SchemaEditOptions {
  /** Allows required columns that existing rows may have no value for. */
  readonly allowIncompatibleChanges?: boolean;
  readonly caseSensitive?: boolean;
}

type Path = readonly NestedField[];

export class SchemaEditor {
  schema: Schema;
  lastColumnId: number;
  readonly #metadata: TableMetadata;
  readonly #options: SchemaEditOptions;

  constructor(metadata: TableMetadata, options: SchemaEditOptions) {
    this.schema = currentSchema(metadata);
    this.lastColumnId = metadata.lastColumnId;
    this.#metadata = metadata;
    this.#options = options;
  }

  add(column: ColumnPath, definition: Omit<NestedField, 'id' | 'name'>): void {
    const parts = typeof column === 'string' ? column.split('.') : column;
    let parents =
      parts.length > 1
        ? this.#find(typeof column === 'string' ? parts.slice(0, -1).join('.') : parts.slice(0, -1))
        : [];
    const outer = parents.at(-1)?.type;
    if (outer?.kind === 'list' || outer?.kind === 'map')
      parents = [...parents, childFields(outer).at(-1) as NestedField];
    this.#addTo(parents, { ...definition, id: 0, name: parts[parts.length - 1] });
  }

  delete(column: ColumnPath): void {
    const path = this.#findInStruct(column, 'deleted');
    this.#editSiblings(path, (siblings) => siblings.filter((field) => field !== path.at(-1)));
  }

  rename(column: ColumnPath, name: string): void {
    if (typeof name !== 'string') throw new ValidationError('The new name of a column must be a string.');
    this.#editField(this.#findInStruct(column, 'renamed'), (field) => ({ ...field, name }));
  }

  /** `anchor` is a sibling; without one, the column goes first or last. */
  move(column: ColumnPath, side: 'before' | 'after', anchor?: ColumnPath): void {
    const path = this.#findInStruct(column, 'moved');
    const [moved, fixed] = [path.at(-1) as NestedField, anchor === undefined ? undefined : this.#find(anchor).at(-1)];
    this.#editSiblings(path, (siblings) => {
      const others = siblings.filter((field) => field !== moved);
      const index = fixed ? others.indexOf(fixed) : 0;
      if (index < 0)
        throw new ValidationError(`"${pathName(path)}" can only be moved next to another column of the same struct.`);
      return others.toSpliced(side === 'before' ? index : index + 1, 0, moved);
    });
  }

  setType(column: ColumnPath, type: IcebergType): void {
    this.#promote(this.#find(column), type);
  }

  setRequired(column: ColumnPath, required: boolean): void {
    const path = this.#find(column);
    if (required && !path.at(-1)?.required)
      this.#refuseIncompatible(`"${pathName(path)}" cannot become required, as rows may hold null`);
    this.#editField(path, (field) => ({ ...field, required }));
  }

  setDoc(column: ColumnPath, doc: string | undefined): void {
    this.#editField(this.#find(column), (field) => defined({ ...field, doc }));
  }

  /** For rows written from now on: the default of older rows never changes. */
  setDefault(column: ColumnPath, value: unknown): void {
    this.setStoredDefault(column, defaultToJson((this.#find(column).at(-1) as NestedField).type, value) ?? undefined);
  }

  setStoredDefault(column: ColumnPath, writeDefault: NestedField['writeDefault']): void {
    this.#editField(this.#find(column), (field) => defined({ ...field, writeDefault }));
  }

  setIdentifierFields(columns: readonly ColumnPath[]): void {
    this.schema = new Schema(
      this.schema.fields,
      0,
      columns.map((column) => (this.#find(column).at(-1) as NestedField).id),
    );
  }

  /** Adds the columns that are new, as optional ones, and widens the others where `fields` has them wider. */
  union(fields: readonly NestedField[], parentId?: number): void {
    for (const theirs of fields) {
      const parents = parentId === undefined ? [] : (this.schema.findPath(parentId) as Path);
      const path = this.schema.findPath(
        [...parents.map((field) => field.name), theirs.name],
        this.#options.caseSensitive,
      );
      const ours = path?.at(-1);
      if (!path || !ours) {
        this.#addTo(parents, { ...theirs, required: false });
        continue;
      }
      if (!theirs.required && ours.required) this.#editField(path, (field) => ({ ...field, required: false }));
      const isNarrower =
        theirs.type.kind === 'unknown' || canPromote(theirs.type, ours.type, this.#metadata.formatVersion);
      if (!isPrimitive(ours.type) && ours.type.kind === theirs.type.kind) this.union(childFields(theirs.type), ours.id);
      else if (!isNarrower) this.#promote(this.schema.findPath(ours.id) as Path, theirs.type);
    }
  }

  /** A column is known by its name now, or by the one that it had before these edits. */
  #find(column: ColumnPath): Path {
    const { caseSensitive } = this.#options;
    const originalId = () => currentSchema(this.#metadata).findPath(column, caseSensitive)?.at(-1)?.id ?? -1;
    return (
      this.schema.findPath(column, caseSensitive) ??
      this.schema.findPath(originalId()) ??
      requirePath(this.schema, column, caseSensitive)
    );
  }

  #findInStruct(column: ColumnPath, verb: string): Path {
    const path = this.#find(column);
    if (path.length === 1 || path[path.length - 2].type.kind === 'struct') return path;
    throw new ValidationError(`"${pathName(path)}" is the element, key or value of its parent, and cannot be ${verb}.`);
  }

  #addTo(parents: Path, field: NestedField): void {
    const name = pathName([...parents, field]);
    const parent = parents.at(-1);
    if (parent && parent.type.kind !== 'struct')
      throw new ValidationError(`"${name}" cannot be added: its parent is no struct.`);
    if ((parent ? childFields(parent.type) : this.schema.fields).some((sibling) => sibling.name === field.name)) {
      throw new ValidationError(`The table already has a column "${name}".`);
    }
    if (field.required && field.initialDefault === undefined) {
      this.#refuseIncompatible(
        `"${name}" cannot be added as required, as existing rows have no value for it. Make it .optional(), or give it a .default()`,
      );
    }
    const [numbered] = assignFieldIds([field], () => ++this.lastColumnId);
    this.#editSiblings([...parents, numbered], (siblings) => [...siblings, numbered]);
  }

  #promote(path: Path, type: IcebergType): void {
    const field = path[path.length - 1];
    if (sameType(field.type, type)) return;
    const change = `"${pathName(path)}" cannot change from ${typeToString(field.type)} to ${typeToString(type)}`;
    if (!canPromote(field.type, type, this.#metadata.formatVersion)) {
      throw new ValidationError(
        `${change}. A type can only widen: int to long, float to double, a decimal's precision, and in v3 date to timestamp.`,
      );
    }
    const partitions = this.#metadata.partitionSpecs
      .flatMap((spec) => spec.fields)
      .filter(({ sourceId }) => sourceId === field.id);
    if (
      field.type.kind === 'date' &&
      partitions.some(({ transform }) => transform.kind === 'identity' || transform.kind === 'bucket')
    ) {
      throw new ValidationError(`${change}, as that would change its partition values.`);
    }
    const children = assignFieldIds(childFields(type), () => ++this.lastColumnId);
    const carried = (json: NestedField['writeDefault']) => {
      if (json === undefined) return undefined;
      return defaultToJson(type, field.type.kind === 'float' ? Math.fround(json as number) : json);
    };
    const defaults = { initialDefault: carried(field.initialDefault), writeDefault: carried(field.writeDefault) };
    this.#editField(path, (old) => defined({ ...old, ...defaults, type: withChildFields(type, children) }));
  }

  #refuseIncompatible(reason: string): void {
    if (!this.#options.allowIncompatibleChanges)
      throw new ValidationError(`${reason}; or pass allowIncompatibleChanges.`);
  }

  #editField(path: Path, edit: (field: NestedField) => NestedField): void {
    this.#editSiblings(path, (siblings) =>
      siblings.map((field) => (field.id === path.at(-1)?.id ? edit(field) : field)),
    );
  }

  #editSiblings(path: Path, edit: (siblings: Path) => Path): void {
    if (path.some((field, depth) => path[depth - 1]?.type.kind === 'map' && field.name === 'key')) {
      throw new ValidationError(`"${pathName(path)}" is part of a map's key, which cannot change.`);
    }
    const rebuild = (fields: Path, depth: number): Path => {
      if (depth === path.length - 1) return edit(fields);
      const inside = (field: NestedField) => ({
        ...field,
        type: withChildFields(field.type, rebuild(childFields(field.type), depth + 1)),
      });
      return fields.map((field) => (field.id === path[depth].id ? inside(field) : field));
    };
    this.schema = new Schema(rebuild(this.schema.fields, 0), 0, this.schema.identifierFieldIds);
  }
}
