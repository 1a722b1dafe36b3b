// What rows leave out, as against what they set to null. It is told for columns and, at any depth, for fields of structs.
import type { NestedField } from '../../spec/types.js';
import { ownValue } from '../../support/options.js';
import { bothValid } from '../vector/layout.js';
import { concat, indicesBy, take } from '../vector/select.js';
import { type Batch, isValid, type StructVector, type Vector } from '../vector/vector.js';
import { locatorOfChild, NULL_IN_REQUIRED, type RowLocator, refuseAt } from './row-locator.js';

export interface Omission {
  /** A column's name, and those of the struct fields below it. */
  readonly path: readonly string[];
  /** 1 for each row that leaves it out. */
  readonly rows: Uint8Array;
}

/** The 0 or 1 of each row, for a field that some of them leave out. */
export type OmittedRows = (field: NestedField) => Uint8Array | undefined;

export function omissionsOfRows(
  rows: readonly unknown[],
  fields: readonly NestedField[],
  parent: readonly string[] = [],
): Omission[] {
  return fields.flatMap(({ name, type }) => {
    const path = [...parent, name];
    const isInherited = name in Object.prototype;
    const values = rows.map((row) => {
      if (row == null) return null;
      return isInherited ? ownValue(row as Record<string, unknown>, name) : (row as Record<string, unknown>)[name];
    });
    const inner = type.kind === 'struct' ? omissionsOfRows(values, type.fields, path) : [];
    if (!values.includes(undefined)) return inner;
    return [{ path, rows: Uint8Array.from(values, (value) => Number(value === undefined)) }, ...inner];
  });
}

/** The `wanted` fields that columns with the `given` ones lack. */
export function omissionsOfColumns(
  given: readonly NestedField[],
  wanted: readonly NestedField[],
  length: number,
  isSame: (a: NestedField, b: NestedField) => boolean = (a, b) => a.name === b.name,
): Omission[] {
  return wanted.flatMap((field) => {
    const found = given.find((each) => isSame(each, field))?.type;
    if (!found) return [{ path: [field.name], rows: new Uint8Array(length).fill(1) }];
    if (found.kind !== 'struct' || field.type.kind !== 'struct') return [];
    const inner = omissionsOfColumns(found.fields, field.type.fields, length, isSame);
    return inner.map(({ path, rows }) => ({ path: [field.name, ...path], rows }));
  });
}

/** The fields with all that may be left out made optional, for `checkRequired` to judge later. */
export function relaxed(fields: readonly NestedField[], exceptIds: ReadonlySet<number>): NestedField[] {
  return fields.map((field) => ({
    ...field,
    required: field.required && exceptIds.has(field.id),
    type: field.type.kind === 'struct' ? { ...field.type, fields: relaxed(field.type.fields, exceptIds) } : field.type,
  }));
}

export function checkRequired(
  { length, columns }: Batch,
  fields: readonly NestedField[],
  locator: RowLocator,
  present: Uint8Array | null = null,
): void {
  for (const [index, { name, required, type }] of fields.entries()) {
    const { validity } = columns[index];
    for (let row = 0; required && validity && row < length; row++)
      if (!isValid(validity, row) && isValid(present, row))
        refuseAt(locatorOfChild(locator, name), row, NULL_IN_REQUIRED);
    if (type.kind !== 'struct') continue;
    const children = { length, columns: (columns[index] as StructVector).children };
    checkRequired(children, type.fields, locatorOfChild(locator, name), bothValid(validity, present, length));
  }
}

/** The `given` rows, with the values of the `old` ones wherever they leave something out. */
export function withOmittedKept(
  given: Batch,
  old: Batch,
  fields: readonly NestedField[],
  omitted: OmittedRows,
  oldPresent: Uint8Array | null = null,
): Batch {
  const { length } = given;
  const columns = fields.map((field, index): Vector => {
    const before = old.columns[index];
    let vector = given.columns[index];
    if (field.type.kind === 'struct') {
      const [ours, theirs] = [vector, before].map((each) => ({ length, columns: (each as StructVector).children }));
      const present = bothValid(before.validity, oldPresent, length);
      const children = withOmittedKept(ours, theirs, field.type.fields, omitted, present).columns;
      vector = { ...(vector as StructVector), children };
    }
    const isKept = omitted(field)?.map((isOmitted, row) => isOmitted & Number(isValid(oldPresent, row)));
    if (!isKept?.includes(1)) return vector;
    if (!isKept.includes(0)) return before;
    return take(
      concat([vector, before]),
      indicesBy(length, (row) => row + isKept[row] * length),
    );
  });
  return { length, columns };
}

/** Takes from row objects what their rows left out. */
export function deleteOmitted(rows: readonly unknown[], fields: readonly NestedField[], omitted: OmittedRows): void {
  const objects = rows as readonly (Record<string, unknown> | null | undefined)[];
  for (const field of fields) {
    if (field.type.kind === 'struct') {
      const structs = objects.map((row) => row?.[field.name]);
      deleteOmitted(structs, field.type.fields, omitted);
    }
    for (const [index, isOmitted] of omitted(field)?.entries() ?? [])
      if (isOmitted) delete objects[index]?.[field.name];
  }
}
