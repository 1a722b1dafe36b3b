import type { Catalog } from '../../api/catalog.js';
import { assignFieldIds } from '../../spec/field-ids.js';
import { defineTable, type TableLayout } from '../../spec/new-table.js';
import { Schema } from '../../spec/schema.js';
import { childFields, isFloatingPoint, type NestedField, needsFormatVersion3, typeToString } from '../../spec/types.js';
import { CommitStateUnknownError } from '../../support/errors.js';
import type { ImportOptions } from './import-options.js';

export interface NewTable extends TableLayout {
  readonly schema: Schema;
}

export function numbered(fields: readonly NestedField[]): Schema {
  let lastId = 0;
  return new Schema(assignFieldIds(fields, () => ++lastId));
}

export function describeNewTable(
  fields: readonly NestedField[],
  key: readonly string[],
  { partitionBy, sortBy }: ImportOptions,
  notice: (message: string) => void,
): NewTable {
  const keyFields = fields.filter(({ name }) => key.includes(name));
  // The spec allows no floating-point identifier.
  const identifierFields = keyFields.some(({ type }) => isFloatingPoint(type)) ? [] : key;
  const schema = numbered(
    fields.map((field) => (identifierFields.includes(field.name) ? { ...field, required: true } : field)),
  );
  const recent = fields.find(needsVersion3);
  if (recent)
    notice(
      `The table has format version 3, as "${recent.name}" is ${typeToString(recent.type)}. Older engines cannot read it.`,
    );
  const layout = { partitionBy, sortBy, identifierFields, formatVersion: recent ? 3 : 2 } as const;
  // So that a dry run finds a wrong layout too.
  defineTable(schema, layout);
  return { schema, ...layout };
}

function needsVersion3({ type }: NestedField): boolean {
  return needsFormatVersion3(type) || childFields(type).some(needsVersion3);
}

/** Creates the missing namespaces for `work`, and takes them away again if that fails. */
export async function withNamespace<Result>(
  catalog: Catalog,
  namespace: readonly string[],
  work: () => Promise<Result>,
): Promise<Result> {
  const created: string[][] = [];
  try {
    const depth = (await catalog.namespaceExists(namespace)) ? 0 : namespace.length;
    for (let level = 1; level <= depth; level++) {
      const parts = namespace.slice(0, level);
      if (await catalog.namespaceExists(parts)) continue;
      await catalog.createNamespace(parts, { ifNotExists: true });
      created.unshift(parts);
    }
    return await work();
  } catch (error) {
    if (error instanceof CommitStateUnknownError) throw error;
    // A failure to tidy up must not hide why the import failed.
    for (const parts of created) await catalog.dropNamespace(parts).catch(() => {});
    throw error;
  }
}
