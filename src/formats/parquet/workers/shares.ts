// Columns are shared out among tasks: few enough that passing them costs little, and enough to keep every worker busy.
import type { Workload } from '../../../platform/shared/thread-task.js';

/** A task takes neighbouring columns until they are an eighth of the whole, within these bounds of decoded bytes. */
const TASK_BYTES = { least: 2 ** 20, most: 2 ** 22 };
/** A long value counts as several. */
const BYTES_PER_VALUE = 32;

export interface Sized {
  readonly values: number;
  readonly bytes: number;
}

export interface Share<Column> extends Workload {
  readonly columns: readonly Column[];
}

/** Where other row groups keep the workers busy, the tasks are as large as they may be. */
export function shareOut<Column extends Sized>(columns: readonly Column[], isAmongMany = false): Share<Column>[] {
  const total = columns.reduce((sum, { bytes }) => sum + bytes, 0);
  const enough = isAmongMany ? TASK_BYTES.most : Math.min(Math.max(total / 8, TASK_BYTES.least), TASK_BYTES.most);
  const shares: { columns: Column[]; work: number; largestPart: number }[] = [];
  let taken = Number.POSITIVE_INFINITY;
  for (const column of columns) {
    taken += column.bytes;
    if (taken > enough) {
      shares.push({ columns: [], work: 0, largestPart: 0 });
      taken = column.bytes;
    }
    const share = shares[shares.length - 1];
    const work = Math.max(column.values, column.bytes / BYTES_PER_VALUE);
    share.columns.push(column);
    share.work += work;
    share.largestPart = Math.max(share.largestPart, work);
  }
  return shares;
}
