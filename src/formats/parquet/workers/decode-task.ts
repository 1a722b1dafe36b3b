import { readDirectly } from '#platform/direct-reads';
import type { Runs } from '../../../columns/compute/compact.js';
import { buffersOf } from '../../../columns/vector/vector.js';
import { type CodecName, type Decompressor, loadDecompressor } from '../../codecs.js';
import { type ColumnPlan, type DecodedColumn, decodeColumn } from '../decode/column.js';
import type { LeafPages } from '../decode/pages.js';
import type { Task } from './run-task.js';

export interface DecodeTask {
  readonly columns: readonly ColumnPlan[];
  readonly codecs: readonly CodecName[];
  /** The bytes of each of the columns' `LeafPages` in turn, or the location of the local file that holds them all. */
  readonly stored: readonly (readonly Uint8Array[])[] | string;
  readonly runs?: Runs;
}

export const DECODE: Task<DecodeTask, DecodedColumn[]> = {
  name: 'decode',
  async run({ columns, codecs: names, stored, runs }) {
    const codecs = new Map<CodecName, Decompressor>();
    for (const name of names) codecs.set(name, await loadDecompressor(name));
    let next = 0;
    const partsOf = ({ ranges }: LeafPages) =>
      typeof stored === 'string' ? readDirectly(stored, ranges) : stored[next++];
    const result = columns.map((column) => decodeColumn(column, { partsOf, codecs }, runs));
    const moved: ArrayBufferView[] = [];
    for (const { vector, dictionary } of result)
      for (const each of dictionary ? [vector, dictionary.entries, dictionary.indices] : [vector])
        buffersOf(each, moved);
    return { result, moved, spent: typeof stored === 'string' ? [] : stored.flat() };
  },
};
