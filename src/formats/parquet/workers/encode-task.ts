import { buffersOf } from '../../../columns/vector/vector.js';
import { type EncodedChunk, type EncodeTask, encodeColumn } from '../encode/column.js';
import type { Task } from './run-task.js';

export const ENCODE: Task<EncodeTask, EncodedChunk[]> = {
  name: 'encode',
  async run(task) {
    const result = await encodeColumn(task);
    return { result, moved: result.map((chunk) => chunk.bytes), spent: buffersOf(task.vector) };
  },
};
