import { buffersOf } from '../../../columns/vector.js';
import { type DecodeTask, decodeColumn } from '../decode/column.js';
import { type EncodeTask, encodeColumn } from '../encode/column.js';

/**
 * What a worker can do. Inputs and results are plain data; `moved` names the buffers that a result hands over, and `spent`
 * those of the input that it does not hold.
 */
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

export type TaskName = keyof typeof TASKS;
export type TaskInput<N extends TaskName> = Parameters<(typeof TASKS)[N]>[0];
export type TaskResult<N extends TaskName> = Awaited<ReturnType<(typeof TASKS)[N]>>['result'];

export interface Request {
  readonly id: number;
  readonly name: TaskName;
  readonly input: unknown;
}

/** With neither a result nor an error, the result is on the worker's own port. */
export type Reply =
  'ready' | { readonly id: number; readonly result?: unknown; readonly error?: { name: string; message: string } };
