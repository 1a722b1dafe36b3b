import { runOnAnyThread } from '#platform/threads';
import type { TaskOutcome, ThreadTask } from '../../../platform/shared/thread-task.js';

/** Something that a worker can do, and the name by which it knows it. */
export interface Task<Input, Result> {
  readonly name: string;
  readonly run: (input: Input) => Promise<TaskOutcome<Result>>;
}

/** `prepare` is called just before the task runs. Buffers that it lists as `moved` are given away. */
export function runTask<Input, Result>(
  { name, run }: Task<Input, Result>,
  { values, bytes, isPatient }: Pick<ThreadTask, 'values' | 'bytes' | 'isPatient'>,
  prepare: (forWorker: boolean) => { input: Input; moved: readonly ArrayBufferView[] },
): Promise<Result> {
  return runOnAnyThread<Result>({ name, run, values, bytes, isPatient, prepare });
}
