import { runOnAnyThread } from '#platform/threads';
import { buffersOf } from '../../../columns/vector/vector.js';
import { type DecodeTask, decodeColumn } from '../decode/column.js';
import { type EncodeTask, encodeColumn } from '../encode/column.js';

/** What a worker can do. */
export const TASKS = {
  async decode(task: DecodeTask) {
    const result = await decodeColumn(task);
    const { vector, dictionary } = result;
    const vectors = dictionary ? [vector, dictionary.entries, dictionary.indices] : [vector];
    return {
      result,
      moved: vectors.flatMap((each) => buffersOf(each)),
      spent: task.leaves.flatMap((leaf) => leaf.parts),
    };
  },
  async encode(task: EncodeTask) {
    const result = await encodeColumn(task);
    return { result, moved: result.map((chunk) => chunk.bytes), spent: buffersOf(task.vector) };
  },
};

type TaskName = keyof typeof TASKS;
type TaskInput<N extends TaskName> = Parameters<(typeof TASKS)[N]>[0];
type TaskResult<N extends TaskName> = Awaited<ReturnType<(typeof TASKS)[N]>>['result'];

/** `prepare` is called just before the task runs. Buffers that it lists as `moved` are given away; `bytes` weighs it. */
export function runTask<N extends TaskName>(
  name: N,
  values: number,
  prepare: (forWorker: boolean) => { input: TaskInput<N>; moved: readonly ArrayBufferView[] },
  bytes = 0,
): Promise<TaskResult<N>> {
  return runOnAnyThread<TaskResult<N>>({ name, run: TASKS[name], values, bytes, prepare });
}
