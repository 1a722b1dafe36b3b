// One top-level column of a run of rows: its leaves decoded, trimmed to the run, and put together.
import { areFew, compactVector, indicesIn, type Runs } from '../../../columns/compute/compact.js';
import { slice } from '../../../columns/vector/select.js';
import {
  type Dictionary,
  type FixedVector,
  listVector,
  structVector,
  type Vector,
} from '../../../columns/vector/vector.js';
import { CorruptFileError, IcebergError, messageOf } from '../../../support/errors.js';
import type { CodecName, Decompressor } from '../../codecs.js';
import { type LeafField, leavesOf, type ParquetField } from '../file-schema.js';
import { unshredVariant } from '../unshred-variant.js';
import { type DecodedLeaf, LeafDecoder } from './column-chunk.js';
import { convertLeaf } from './conversions.js';
import { offsetsOf, slotsOf } from './levels.js';
import { type ChosenPages, canSearchInPlace, choosePages, type LeafPages } from './pages.js';

export interface ColumnPlan {
  readonly field: ParquetField;
  /** For each of the field's leaves, its pages in each file. Of several files, all the rows are wanted. */
  readonly leaves: readonly (readonly LeafPages[])[];
  /** Only for a field that is a leaf, of one file. */
  readonly keepsDictionary: boolean;
  /** For a field that is a leaf of byte arrays. Where it pays, the result is a fixed vector with a 1 for each such value. */
  readonly sought?: Uint8Array;
}

export interface DecodedColumn {
  readonly vector: Vector;
  readonly dictionary?: Dictionary;
}

/** What decoding needs from outside. */
export interface Stored {
  /** The bytes of some pages' ranges. They are asked for in order, and need to last only until the next leaf's turn. */
  partsOf(pages: LeafPages): readonly Uint8Array[];
  readonly codecs: ReadonlyMap<CodecName, Decompressor>;
}

/** With `runs`, only those of the rows are kept, and no dictionary. */
export function decodeColumn(
  { field, leaves, keepsDictionary, sought }: ColumnPlan,
  stored: Stored,
  runs?: Runs,
): DecodedColumn {
  try {
    const rows = leaves[0].reduce((sum, plan) => sum + plan.wantedRows, 0);
    const picks = runs && field.leaf && areFew(runs, rows) ? indicesIn(runs) : undefined;
    const decoded = new Map<ParquetField, DecodedLeaf>();
    for (const [index, leaf] of leavesOf(field).entries()) {
      const chunks = leaves[index].map((plan) => choosePages(plan, stored.partsOf(plan), leaf, picks));
      const values = decodeLeaf(leaf, leaves[index], chunks, stored, keepsDictionary, sought);
      if (chunks[0].isPicked) return { vector: convertLeaf(values.vector, leaf) };
      const [{ rows: held, skipRows }, { wantedRows }] = [chunks[0], leaves[index][0]];
      decoded.set(leaf, held === wantedRows ? values : trim(values, leaf, skipRows, skipRows + wantedRows));
    }
    const dictionary = decoded.get(field)?.dictionary;
    const vector = assemble(field, decoded, rows);
    return {
      vector: runs ? compactVector(vector, runs) : vector,
      dictionary: dictionary && { ...dictionary, entries: convertLeaf(dictionary.entries, field as LeafField) },
    };
  } catch (error) {
    if (error instanceof IcebergError && !(error instanceof CorruptFileError)) throw error;
    throw new CorruptFileError(`in column "${field.name}", ${messageOf(error)}`);
  }
}

function decodeLeaf(
  field: LeafField,
  plans: readonly LeafPages[],
  chunks: readonly ChosenPages[],
  stored: Stored,
  keepsDictionary: boolean,
  sought: Uint8Array | undefined,
): DecodedLeaf {
  const decoder = new LeafDecoder(
    field,
    chunks.reduce((sum, chunk) => sum + chunk.entries, 0),
    keepsDictionary,
    sought && chunks.every(({ pages }) => canSearchInPlace(pages, field)) ? sought : undefined,
  );
  for (let i = 0; i < plans.length; i++) {
    const { codec, facts } = plans[i];
    decoder.addChunk(
      chunks[i].pages,
      stored.codecs.get(codec) as Decompressor,
      chunks[i].isUnchecked && facts !== undefined,
    );
  }
  const leaf = decoder.finish();
  if (leaf.repetitions && (chunks[0].isUnchecked || chunks.length > 1)) checkRows(leaf.repetitions, chunks);
  return leaf;
}

/** Only its levels tell how many rows a list's pages hold. */
function checkRows(repetitions: Uint8Array, chunks: readonly ChosenPages[]): void {
  let at = 0;
  for (const { entries, rows: expected } of chunks) {
    let rows = entries;
    for (const end = at + entries; at < end; at++) if (repetitions[at] !== 0) rows--;
    if (rows !== expected) throw new CorruptFileError(`its pages hold ${rows} rows, where the index says ${expected}`);
  }
}

function trim(leaf: DecodedLeaf, field: LeafField, firstRow: number, endRow: number): DecodedLeaf {
  const { entries, definitions, repetitions, dictionary } = leaf;
  const locate = (row: number): [entry: number, slot: number] => {
    if (!repetitions) return [row, row];
    let [entry, slot] = [0, 0];
    for (let seen = 0; entry < entries && (repetitions[entry] !== 0 || seen++ < row); entry++) {
      if (!definitions || definitions[entry] >= field.slotLevel) slot++;
    }
    return [entry, slot];
  };
  const [[start, firstSlot], [end, endSlot]] = [locate(firstRow), locate(endRow)];
  return {
    entries: end - start,
    definitions: definitions?.subarray(start, end) ?? null,
    repetitions: repetitions?.subarray(start, end) ?? null,
    vector: slice(leaf.vector, firstSlot, endSlot),
    dictionary: dictionary && { ...dictionary, indices: slice(dictionary.indices, firstSlot, endSlot) as FixedVector },
  };
}

function assemble(field: ParquetField, decoded: Map<ParquetField, DecodedLeaf>, expected: number): Vector {
  const levels = decoded.get(leavesOf(field)[0]) as DecodedLeaf;
  const { length, validity } = field.leaf ? levels.vector : slotsOf(field, levels);
  if (length !== expected) throw new CorruptFileError(`"${field.name}" has ${length} values instead of ${expected}`);
  if (field.leaf) return convertLeaf(levels.vector, field as LeafField);
  const childrenOf = (count: number) => field.children.map((child) => assemble(child, decoded, count));
  if (field.type.kind === 'struct') return structVector(length, childrenOf(length), validity);
  if (field.type.kind === 'variant') {
    return unshredVariant(structVector(length, childrenOf(length), validity), {
      kind: 'struct',
      fields: field.children,
    });
  }
  const offsets = offsetsOf(field, length, levels);
  const children = childrenOf(offsets[length]);
  return listVector(
    offsets,
    field.type.kind === 'map' ? structVector(offsets[length], children) : children[0],
    validity,
  );
}
