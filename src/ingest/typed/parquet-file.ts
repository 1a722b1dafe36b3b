import { resolve } from 'node:path';
import type { Batch } from '../../columns/vector.js';
import { ParquetFile } from '../../formats/parquet/reader.js';
import { childFields, type NestedField, withChildFields } from '../../spec/types.js';
import { LocalFileIO } from '../../storage/local-file-io.js';
import { inFile, throwIfAborted } from '../../support/errors.js';
import type { Source } from '../source.js';
import type { TypedFile } from './typed-reader.js';

export async function openParquet({ name, path, size, signal, onRead }: Source): Promise<TypedFile> {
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
  return { name, fields: file.fields.map(plainField), batches };
}

/** Without the file's own ids and levels. */
function plainField({ name, required, type }: NestedField): NestedField {
  return { id: 0, name, required, type: withChildFields(type, childFields(type).map(plainField)) };
}
