import { runOnAnyThread } from '#platform/threads';
import type { Intake, TaskOutcome, Workload } from '../../../platform/shared/thread-task.js';

/** Something that a worker can do, and the name by which it knows it. */
export interface Task<Input, Result> {
  readonly name: string;
  readonly run: (input: Input) => Promise<TaskOutcome<Result>>;
}

/** `prepare` is called just before the task runs. Buffers that it lists as `moved` are given away. */
export function runTask<Input, Result>(
  { name, run }: Task<Input, Result>,
  { work, largestPart }: Workload,
  prepare: (forWorker: boolean) => { input: Input; moved: readonly ArrayBufferView[] },
  intake?: Intake,
): Promise<Result> {
  return runOnAnyThread<Result>({ name, run, work, largestPart, intake, prepare });
}
