import type { Batch } from '../../../columns/vector/vector.js';
import type { NestedField } from '../../../spec/types.js';
import { ValidationError } from '../../../support/errors.js';
import { suggest } from '../../../support/options.js';
import { type CsvExportOptions, csvChunks } from './csv-chunks.js';
import { jsonArrayChunks, jsonLinesChunks } from './json-chunks.js';

export const EXPORT_FORMATS = ['csv', 'json', 'jsonl', 'parquet', 'arrow'] as const;
export type ExportFormat = (typeof EXPORT_FORMATS)[number];
export type ExportOptions = CsvExportOptions;

/** The bytes of one file that holds the batches, made as they are asked for. */
export async function* exportBatches(
  format: ExportFormat,
  fields: readonly NestedField[],
  batches: AsyncIterable<Batch> | Iterable<Batch>,
  options: ExportOptions = {},
): AsyncGenerator<Uint8Array> {
  switch (format) {
    case 'csv':
      return yield* csvChunks(fields, batches, options);
    case 'json':
      return yield* jsonArrayChunks(fields, batches);
    case 'jsonl':
      return yield* jsonLinesChunks(fields, batches);
    case 'parquet':
      return yield* (await import('./parquet-chunks.js')).parquetChunks(fields, batches);
    case 'arrow':
      return yield* (await import('./arrow-chunks.js')).arrowChunks(fields, batches);
    default:
      throw new ValidationError(
        `There is no format "${format}". ${suggest(format, EXPORT_FORMATS, 'The formats are')}`,
      );
  }
}
