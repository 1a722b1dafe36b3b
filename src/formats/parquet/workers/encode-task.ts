import { buffersOf } from '../../../columns/vector/vector.js';
import { loadCompressor } from '../../codecs.js';
import { type ColumnValues, type EncodedChunk, type EncodeOptions, encodeColumn } from '../encode/column.js';
import type { Task } from './run-task.js';

export interface EncodeTask {
  readonly columns: readonly ColumnValues[];
  readonly options: EncodeOptions;
}

/** Gives the chunks of each column. */
export const ENCODE: Task<EncodeTask, EncodedChunk[][]> = {
  name: 'encode',
  async run({ columns, options }) {
    const codec = await loadCompressor(options.codec);
    const result = columns.map((column) => encodeColumn(column, codec, options));
    const spent = columns.flatMap(({ vector }) => buffersOf(vector));
    return { result, moved: result.flat().map((chunk) => chunk.bytes), spent };
  },
};
