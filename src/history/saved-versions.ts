// The layout of a table of saved versions. Its field ids are the source's plus four, after those of the four added
// columns, so that renamed, added and widened columns carry over by id.
import type { Batch } from '../columns/vector.js';
import type { TableState } from '../manifests/model.js';
import { planFiles } from '../scan/plan-files.js';
import { readTasks } from '../scan/read-tasks.js';
import { Schema } from '../spec/schema.js';
import { headOf, type TableMetadata } from '../spec/table-metadata.js';
import { childFields, isPrimitive, type NestedField, withChildFields } from '../spec/types.js';
import { VERSION_FIELDS } from './added-columns.js';

/** A table property that says what the versions are of: the source table, the key and the filter. */
export const VERSIONS_OF = 'icecore.versions.of';
/** In the summary and the table's properties: the source's last commit that the saved versions take in. */
export const VERSIONS_THROUGH = 'icecore.versions.through';

export function holdsVersions({ properties }: TableMetadata): boolean {
  return properties[VERSIONS_OF] !== undefined;
}

function shifted(field: NestedField): NestedField {
  const { type } = field;
  const id = field.id + VERSION_FIELDS.length;
  return { ...field, id, type: isPrimitive(type) ? type : withChildFields(type, childFields(type).map(shifted)) };
}

export function addedFieldsOf(fields: readonly NestedField[]): NestedField[] {
  return fields.slice(-VERSION_FIELDS.length).map((field, index) => ({ ...field, id: index + 1 }));
}

/** The fields of versions, with the ids that they have in the saved table. */
export function savedFields(fields: readonly NestedField[]): NestedField[] {
  return [...fields.slice(0, -VERSION_FIELDS.length).map(shifted), ...addedFieldsOf(fields)];
}

export async function* readSaved(
  saved: TableState,
  fields: readonly NestedField[],
  signal: AbortSignal | undefined,
): AsyncGenerator<Batch> {
  const tasks = await planFiles(saved, headOf(saved.metadata));
  for await (const { batch } of readTasks(saved, tasks, { schema: new Schema(fields), fields, signal })) yield batch;
}
