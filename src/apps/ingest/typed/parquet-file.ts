import { resolve } from 'node:path';
import { LocalFileIO } from '#platform/local-file-io';
import type { Batch } from '../../../columns/vector/vector.js';
import type { ParquetField } from '../../../formats/parquet/file-schema.js';
import { ParquetFile } from '../../../formats/parquet/reader.js';
import { isPrimitive, type NestedField, withChildFields } from '../../../spec/types.js';
import { inFile, throwIfAborted } from '../../../support/errors.js';
import type { ReadContext } from '../file-reader.js';
import type { Source } from '../source.js';
import { geoParquetShape, importedShape } from './shapes.js';
import type { TypedFile } from './typed-reader.js';

export async function openParquet(
  { name, path, size, signal, onRead }: Source,
  context: ReadContext,
): Promise<TypedFile> {
  const named = (error: unknown) => inFile(error, 'Parquet file', name);
  const file = await ParquetFile.open(new LocalFileIO(), resolve(path), size).catch((error) =>
    Promise.reject(named(error)),
  );
  async function* batches(): AsyncGenerator<Batch> {
    let rows = 0;
    try {
      for await (const batch of file.batches()) {
        throwIfAborted(signal);
        rows += batch.length;
        onRead?.(Math.round((size * rows) / file.rowCount));
        yield batch;
      }
    } catch (error) {
      throw named(error);
    }
  }
  const metadata = new Map(file.footer.keyValueMetadata?.map(({ key, value }) => [key, value]));
  /** Without the file's own ids and levels. */
  const plainField = (field: ParquetField, isColumn: boolean): NestedField => {
    const described = isColumn && field.type.kind === 'binary' ? geoParquetShape(metadata, field.name) : undefined;
    const shape = field.leaf?.shape ?? described;
    const children = isPrimitive(field.type) ? [] : field.children.map((child) => plainField(child, false));
    const type = shape
      ? importedShape(shape, metadata, name, field.name, context)
      : withChildFields(field.type, children);
    return { id: 0, name: field.name, required: field.required, type };
  };
  return { name, fields: file.fields.map((field) => plainField(field, true)), batches };
}
