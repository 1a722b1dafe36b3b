import { buffersOf } from '../../../columns/vector/vector.js';
import { type DecodedColumn, type DecodeTask, decodeColumn } from '../decode/column.js';
import type { Task } from './run-task.js';

export const DECODE: Task<DecodeTask, DecodedColumn> = {
  name: 'decode',
  async run(task) {
    const result = await decodeColumn(task);
    const { vector, dictionary } = result;
    const vectors = dictionary ? [vector, dictionary.entries, dictionary.indices] : [vector];
    return {
      result,
      moved: vectors.flatMap((each) => buffersOf(each)),
      spent: task.leaves.flatMap((leaf) => leaf.parts),
    };
  },
};
