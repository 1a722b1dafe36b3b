// Which column of the table each column of each file goes to, and what the table needs for that.
import {
  canPromote,
  childFields,
  type IcebergType,
  isPrimitive,
  type NestedField,
  sameType,
  typeToString,
  withChildFields,
} from '../../spec/types.js';
import { InvalidDataError, located, ValidationError } from '../../support/errors.js';
import { describeValue, suggest } from '../../support/options.js';
import type { FileReader } from './file-reader.js';
import { NameMatcher } from './match-names.js';
import type { OptionWords } from './option-words.js';
import { unifyTypes, withoutUnknown } from './unify-types.js';

export interface SchemaChange {
  readonly kind: 'add' | 'widen';
  readonly path: readonly string[];
  readonly type: IcebergType;
}

export interface ColumnPlan {
  /** The table's columns after the import. New ones have no ids yet. */
  readonly fields: readonly NestedField[];
  /** By file and column, the index into `fields`. */
  readonly targets: readonly (readonly number[])[];
  readonly changes: readonly SchemaChange[];
}

export interface PlanOptions {
  /** The table's columns, if it exists. */
  readonly existing?: readonly NestedField[];
  readonly types: ReadonlyMap<string, IcebergType>;
  readonly evolveSchema: boolean;
  /** For an upsert into an existing table. */
  readonly keepsOmitted?: boolean;
  readonly option: OptionWords;
  notice(message: string): void;
}

/** A column of one file. */
type Origin = readonly [reader: FileReader, column: number];

export function planColumns(readers: readonly FileReader[], options: PlanOptions): ColumnPlan {
  const { existing, evolveSchema, option } = options;
  const names = existing?.map(({ name }) => name) ?? [];
  const targets = readers.map((reader) => matchColumns(reader, names, options));
  if (names.length === 0) throw badColumn(readers[0], undefined, ' has no rows, so there are no columns to create.');
  const overrides = matchOverrides(options.types, names);
  const changes: SchemaChange[] = [];
  const fields = names.map((name, index): NestedField => {
    const origins = readers.flatMap((reader, file): Origin[] => {
      const column = targets[file].indexOf(index);
      if (column < 0 && reader.names.length > 0) missingColumn(reader, name, existing?.[index], options);
      return column < 0 ? [] : [[reader, column]];
    });
    const [field, override] = [existing?.[index], overrides.get(index)];
    if (!field) {
      const type = override ?? newType(name, origins, options);
      if (existing) changes.push({ kind: 'add', path: [name], type });
      const required =
        !existing && origins.length === readers.length && origins.every(([reader, i]) => reader.isRequired?.(i));
      return { id: 0, name, type, required };
    }
    if (override && !sameType(override, field.type) && !(evolveSchema && canPromote(field.type, override, 2))) {
      const mend = canPromote(field.type, override, 2)
        ? `Give ${option('evolveSchema', true)} to widen it`
        : `Leave it out of ${option('types')}`;
      throw new ValidationError(
        `The table's column ${describeValue(name)} is ${typeToString(field.type)}, not ${typeToString(override)}. ${mend}.`,
      );
    }
    if (!evolveSchema) return field;
    const mayGrow = !isPrimitive(field.type) || field.type.kind === 'int' || field.type.kind === 'decimal';
    const needed = override ?? (mayGrow ? commonType(origins, true) : undefined);
    return needed ? { ...field, type: grow(field.type, needed, [name], changes) } : field;
  });
  return { fields, targets, changes };
}

/** Adds to `names` those that are new. */
function matchColumns(reader: FileReader, names: string[], options: PlanOptions): number[] {
  const { existing, evolveSchema, notice, option } = options;
  const matcher = new NameMatcher(names);
  const exact = new Set(reader.names);
  const taken = new Map<number, string>();
  const renamed: string[] = [];
  const indices = reader.names.map((name) => {
    let index = matcher.find(name);
    // A file may have both `id` and `ID`.
    if (index !== undefined && names[index] !== name && (reader.hasExactNames || exact.has(names[index])))
      index = undefined;
    if (index === undefined && existing && !evolveSchema) {
      const hint = suggest(name, names, 'Its columns are');
      throw badColumn(
        reader,
        name,
        `: the table has no column ${describeValue(name)}; ${option('evolveSchema', true)} adds it. ${hint}`,
      );
    }
    index ??= names.push(name) - 1;
    if (taken.has(index)) {
      const both = `${describeValue(taken.get(index))} and ${describeValue(name)}`;
      throw badColumn(reader, name, `: the columns ${both} both mean ${describeValue(names[index])}. Rename one.`);
    }
    taken.set(index, name);
    if (names[index] !== name) renamed.push(`${describeValue(name)} as ${describeValue(names[index])}`);
    return index;
  });
  if (renamed.length > 0) notice(`${reader.file}: read ${renamed.join(', ')}.`);
  return indices;
}

/** `what` reads on from the file's name. */
function badColumn({ file }: Pick<FileReader, 'file'>, column: string | undefined, what: string): Error {
  return located(new InvalidDataError(`${file}${what}`), { file, column });
}

function matchOverrides(types: PlanOptions['types'], names: readonly string[]): Map<number, IcebergType> {
  const matcher = new NameMatcher(names);
  return new Map(
    Array.from(types, ([name, type]) => {
      const index = matcher.find(name);
      if (index !== undefined) return [index, type];
      throw new ValidationError(
        `A type is given for ${describeValue(name)}, which is no column. ${suggest(name, names, 'The columns are')}`,
      );
    }),
  );
}

function missingColumn(
  { file }: FileReader,
  name: string,
  field: NestedField | undefined,
  { keepsOmitted, notice }: PlanOptions,
) {
  const what = `${file} has no column ${describeValue(name)}`;
  if (keepsOmitted) notice(`${what}, so matched rows keep their values there.`);
  else if (field?.writeDefault !== undefined) notice(`${what}, so its rows have the default there.`);
  else if (!field?.required) notice(`${what}, so its rows have null there.`);
  else
    throw badColumn(
      { file },
      name,
      ` has no column ${describeValue(name)}, which the table requires. Add it, or make the column optional.`,
    );
}

function commonType(origins: readonly Origin[], narrow: boolean): IcebergType | undefined {
  return origins
    .map(([reader, column]) => reader.inferType(column, narrow))
    .reduce<IcebergType | undefined>((common, type) => common && unifyTypes(common, type), { kind: 'unknown' });
}

function newType(name: string, origins: readonly Origin[], { notice, option }: PlanOptions): IcebergType {
  const type = commonType(origins, false);
  if (type?.kind === 'unknown')
    notice(`Column ${describeValue(name)} has no values, so it is text. Give ${option('types')} for another type.`);
  if (type) return withoutUnknown(type);
  const found = origins.map(([reader, column]) => `${typeToString(reader.inferType(column, false))} in ${reader.file}`);
  notice(`Column ${describeValue(name)} is ${found.join(', ')}, so it is text.`);
  return { kind: 'string' };
}

/** The table's type, with the fields and promotions that make room for `needed`. */
function grow(type: IcebergType, needed: IcebergType, path: readonly string[], changes: SchemaChange[]): IcebergType {
  if (isPrimitive(type)) {
    if (sameType(type, needed) || !canPromote(type, needed, 2) || (type.kind === 'float' && path.length > 1))
      return type;
    changes.push({ kind: 'widen', path, type: needed });
    return needed;
  }
  if (type.kind !== needed.kind) return type;
  const fields = [...childFields(type)];
  const indices = new Map(fields.map(({ name }, index) => [name, index]));
  for (const field of childFields(needed)) {
    const index = indices.get(field.name);
    if (index === undefined) {
      const added = withoutUnknown(field.type);
      changes.push({ kind: 'add', path: [...path, field.name], type: added });
      fields.push({ id: 0, name: field.name, required: false, type: added });
    } else if (type.kind !== 'map' || index > 0) {
      fields[index] = {
        ...fields[index],
        type: grow(fields[index].type, field.type, [...path, fields[index].name], changes),
      };
    }
  }
  return withChildFields(type, fields);
}
