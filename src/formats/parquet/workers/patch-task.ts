// A stored column gets some new values on one thread, so that its decoded rows go nowhere else.
import { release } from '#platform/release';
import { withValuesReplaced } from '../../../columns/vector/replace.js';
import type { Vector } from '../../../columns/vector/vector.js';
import type { ColumnValues, EncodedChunk, EncodeOptions } from '../encode/column.js';
import { DECODE, type DecodeTask } from './decode-task.js';
import { ENCODE } from './encode-task.js';
import type { Task } from './run-task.js';

export interface Patch {
  readonly rows: Int32Array;
  readonly values: Vector;
  /** What the column is to be stored as. */
  readonly target: Omit<ColumnValues, 'vector'>;
  readonly options: EncodeOptions;
}

/** For one column. Gives the chunks of its leaves. */
export const PATCH: Task<DecodeTask & Patch, EncodedChunk[]> = {
  name: 'patch',
  async run(input) {
    const { rows, values, target, options } = input;
    const decoded = await DECODE.run(input);
    const vector = withValuesReplaced(decoded.result[0].vector, rows, values);
    const encoded = await ENCODE.run({ columns: [{ ...target, vector }], options });
    release([...decoded.moved, ...encoded.spent]);
    return { result: encoded.result[0], moved: encoded.moved, spent: decoded.spent };
  },
};
