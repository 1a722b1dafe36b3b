// The columns of a whole row group that go into a new file as they are stored, or patched where they are decoded.

import type { Vector } from '../../../columns/vector/vector.js';
import { type LeafField, leavesOf, type ParquetField } from '../../../formats/parquet/file-schema.js';
import type { ParquetFile } from '../../../formats/parquet/reader.js';
import { copyableColumns, copyChunks, patchedChunks } from '../../../formats/parquet/stored-columns.js';
import type { ParquetEncoder } from '../../../formats/parquet/writer.js';
import { isMetadataColumn } from '../../../spec/metadata-columns.js';
import { settleAll } from '../../../support/concurrency.js';
import { inFile } from '../../../support/errors.js';
import type { Copies } from '../../files/copied-rows.js';
import type { TaskPiece } from '../../read/read-piece.js';

/** `changes` has, by field id, the new values at `rows`. The fields that are `decoded` anyway are not patched. */
export async function storedCopies(
  { piece: { wholeRowGroupOf, rowGroup }, task }: TaskPiece,
  encoder: ParquetEncoder,
  rows: Int32Array,
  changes: ReadonlyMap<number, Vector>,
  decoded: readonly (number | undefined)[],
): Promise<Omit<Copies, 'decoded'> | undefined> {
  const file = wholeRowGroupOf as ParquetFile;
  // Where stored lineage is null it is inherited, and must now be written out.
  const isInherited = (column: ParquetField) =>
    isMetadataColumn(column.id) && file.chunk(rowGroup, column as LeafField).metadata.statistics?.nullCount !== 0;
  // From an object store, the columns that change are better fetched together.
  const isPatchable = ({ id, leaf }: ParquetField) => file.source.isLocal && leaf && !decoded.includes(id);
  const columns = copyableColumns(file, rowGroup, encoder)
    .filter((column) => column !== undefined)
    .filter((column) => !isInherited(column) && (!changes.has(column.id) || isPatchable(column)));
  if (columns.length === 0) return undefined;
  const unchanged = columns.filter(({ id }) => !changes.has(id));
  const copy = () =>
    copyChunks(file, rowGroup, unchanged).catch((error) =>
      Promise.reject(inFile(error, 'data file', task.file.filePath)),
    );
  const patching = columns.map(async (column) => {
    const values = changes.get(column.id);
    return values && patchedChunks(file, rowGroup, column, encoder, { rows, values });
  });
  const patched = await settleAll(patching);
  // An object store's are fetched ahead.
  const fetched = file.source.isLocal ? undefined : await copy();
  return {
    ids: new Set(columns.map(({ id }) => id)),
    bytes: await file.bytesToRead(file.rangeOf(rowGroup), columns.flatMap(leavesOf)),
    async chunks() {
      const copied = fetched ?? (await copy());
      return columns.flatMap((column, index) => patched[index] ?? copied.splice(0, leavesOf(column).length));
    },
  };
}
