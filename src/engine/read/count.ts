import { TRUE } from '../expressions/expression.js';
import { isDeletionVector, type TableState } from '../metadata/model.js';
import type { FileTask } from './file-task.js';
import { type ReadOptions, readTasks } from './read-tasks.js';

/** The rows that the tasks yield: from the manifests where that is exact, and otherwise by reading. */
export async function countRows(
  table: TableState,
  tasks: readonly FileTask[],
  options: Omit<ReadOptions, 'fields'>,
): Promise<number> {
  const isExact = (task: FileTask) =>
    task.residual === TRUE && task.deletes.every(({ file }) => isDeletionVector(file));
  let count = 0;
  for (const { file, deletes } of tasks.filter(isExact))
    count += file.recordCount - (deletes[0]?.file.recordCount ?? 0);
  for await (const { batch } of readTasks(
    table,
    tasks.filter((task) => !isExact(task)),
    { ...options, fields: [], joinsFiles: true },
  ))
    count += batch.length;
  return count;
}
