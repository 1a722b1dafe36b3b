import { settleAll } from '../../support/concurrency.js';
import { leavesOf } from './file-schema.js';
import { chunkStart } from './metadata.js';
import type { ParquetFile } from './reader.js';
import { asEncodedChunks, describeChunks } from './stored-columns.js';
import type { EncodedRowGroup, ParquetEncoder } from './writer.js';

/** A row group of one of our own files as it is stored, if that is what the encoder would make of its rows. */
export async function readStoredRowGroup(
  { source, indexes, fields, footer }: ParquetFile,
  rowGroup: number,
  { columns, options }: ParquetEncoder,
): Promise<EncodedRowGroup | undefined> {
  if (!source.isSealed || fields.length !== columns.length) return undefined;
  const { numRows, columns: stored } = footer.rowGroups[rowGroup];
  const bytes = await source.read(
    stored.map(({ metadata }) => ({ offset: chunkStart(metadata), length: metadata.totalCompressedSize })),
  );
  const chunks = await settleAll(
    fields.map(async (field, index) => {
      const own = leavesOf(field).map(({ leaf }) => bytes[leaf.index]);
      const described = await describeChunks(source, indexes, rowGroup, field, own);
      return asEncodedChunks({ field, chunks: described }, columns[index], options);
    }),
  );
  return chunks.every((each) => each !== undefined) ? { rows: numRows, chunks: chunks.flat() } : undefined;
}
