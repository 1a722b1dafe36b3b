// Files show that two branches changed the same rows, but not that each of them gained a row with the same key.
import { KeyTable } from '../../columns/compute/key-table.js';
import { describeKey } from '../../engine/change/rows/key-columns.js';
import type { TableState } from '../../engine/metadata/model.js';
import { matchKeysOf } from '../../engine/read/delete-loader.js';
import type { FileTask } from '../../engine/read/file-task.js';
import { fieldAlong, mergeFields } from '../../engine/read/projection.js';
import { readTasks } from '../../engine/read/read-tasks.js';
import { MERGE_KEY } from '../../spec/snapshot.js';
import { currentSchema } from '../../spec/table-metadata.js';
import type { NestedField } from '../../spec/types.js';
import type { Commit } from './commits.js';

/** The field ids that a commit kept unique. A plain append promises no such thing. */
function keyIdsOf({ metadata }: TableState, { steps }: Commit): readonly number[] {
  const recorded = steps.findLast(({ summary }) => MERGE_KEY in summary)?.summary[MERGE_KEY];
  if (recorded !== undefined) return recorded.split(',').map(Number);
  const changesRows = steps.some(({ operation }) => operation === 'overwrite' || operation === 'delete');
  return changesRows ? currentSchema(metadata).identifierFieldIds : [];
}

/** Describes a key that is both in the files that a commit brought and in those that the branch gained without it. */
export async function keyOnBothSides(
  table: TableState,
  commit: Commit,
  filesOfBoth: () => Promise<{ picked: readonly FileTask[]; gained: readonly FileTask[] }>,
): Promise<string | undefined> {
  const schema = currentSchema(table.metadata);
  const ids = keyIdsOf(table, commit);
  const paths = ids.map((id) => schema.findPath(id)).filter((path) => path !== undefined);
  if (ids.length === 0 || paths.length < ids.length) return undefined;
  const { picked, gained } = await filesOfBoth();
  if (picked.length === 0 || gained.length === 0) return undefined;
  const fields = mergeFields([], paths.map(fieldAlong));
  const key = paths.map((path) => path.at(-1) as NestedField);
  const keys = new KeyTable();
  for await (const { batch } of readTasks(table, picked, { schema, fields })) keys.add(matchKeysOf(batch, fields, key));
  for await (const { batch } of readTasks(table, gained, { schema, fields })) {
    const row = keys.find(matchKeysOf(batch, fields, key)).findIndex((id) => id >= 0);
    if (row >= 0) return describeKey(batch, fields, key, row);
  }
  return undefined;
}
