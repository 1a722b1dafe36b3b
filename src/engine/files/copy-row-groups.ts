import { copyableColumns, copyChunks } from '../../formats/parquet/stored-columns.js';
import { currentSchema, defaultSpec } from '../../spec/table-metadata.js';
import { inFile } from '../../support/errors.js';
import type { DataFile, TableState } from '../metadata/model.js';
import { openParquetFile } from '../read/open-file.js';
import { FileSink, type Lane } from './file-sink.js';

/**
 * Joins files of one partition of the current spec without decoding them. Resolves to `undefined`, and leaves no file,
 * where one is not just as it would be written today.
 */
export async function copyRowGroups(table: TableState, files: readonly DataFile[]): Promise<DataFile[] | undefined> {
  if (files.some((file) => file.fileFormat !== 'PARQUET')) return undefined;
  const { metadata } = table;
  const sink = new FileSink(table, {
    schema: currentSchema(metadata),
    spec: defaultSpec(metadata),
    sortOrderId: undefined,
    targetFileSize: Number.MAX_SAFE_INTEGER,
  });
  const lane: Lane = { partition: files[0].partition, tail: Promise.resolve() };
  async function copy(file: DataFile): Promise<boolean> {
    const parquet = await openParquetFile(table, file);
    for (let rowGroup = 0; rowGroup < parquet.firstRows.length; rowGroup++) {
      const columns = copyableColumns(parquet, rowGroup, sink.encoder);
      if (!columns.every((column) => column !== undefined)) return false;
      const chunks = await copyChunks(parquet, rowGroup, columns);
      await sink.addEncoded(lane, { rows: parquet.rangeOf(rowGroup).end, chunks });
    }
    return parquet.rowCount === file.recordCount;
  }
  try {
    for (const file of files) {
      if (await copy(file).catch((error) => Promise.reject(inFile(error, 'data file', file.filePath)))) continue;
      await sink.abort();
      return undefined;
    }
    await sink.endLane(lane);
    await sink.drain();
    return sink.files;
  } catch (error) {
    await sink.abort();
    throw error;
  }
}
