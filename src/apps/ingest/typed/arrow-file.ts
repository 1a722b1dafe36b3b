import { type FileHandle, open } from 'node:fs/promises';
import { CompressionType, compressionRegistry, RecordBatchReader } from 'apache-arrow';
import { fieldsOfArrow, fromArrow } from '../../../columns/convert/arrow-in.js';
import type { Batch } from '../../../columns/vector/vector.js';
import { loadDecompressor } from '../../../formats/codecs.js';
import { decompressLz4Frame } from '../../../formats/lz4-frame.js';
import type { NestedField } from '../../../spec/types.js';
import { copyOf } from '../../../support/bytes.js';
import { inFile, throwIfAborted } from '../../../support/errors.js';
import type { ReadContext } from '../file-reader.js';
import { chunksOf, headOf, type Source } from '../source.js';
import { geoArrowShape, importedShape } from './shapes.js';
import type { TypedFile } from './typed-reader.js';

/** Arrow IPC, as a file (Feather 2) or as a stream. */
export async function openArrow(source: Source, context: ReadContext): Promise<TypedFile> {
  await registerCodecs();
  const hasFooter = (await headOf(source)).toString('latin1', 0, 6) === 'ARROW1';

  async function* readWith<T>(items: (reader: RecordBatchReader) => AsyncIterable<T> | Iterable<T>): AsyncGenerator<T> {
    const chunks = chunksOf(source);
    let handle: FileHandle | undefined;
    try {
      handle = hasFooter ? await open(source.path) : undefined;
      const reader = await (handle ? RecordBatchReader.from(handle) : RecordBatchReader.from(chunks));
      await reader.open();
      if (!reader.schema) throw new Error('it has no schema');
      yield* items(reader);
    } catch (error) {
      throw inFile(error, 'Arrow file', source.name);
    } finally {
      await chunks.return(undefined);
      await handle?.close();
    }
  }

  const batches = () =>
    readWith(async function* (reader): AsyncGenerator<Batch> {
      for await (const batch of reader) {
        throwIfAborted(source.signal);
        if (batch.numRows > 0) yield fromArrow(batch).batch;
      }
    });
  const fieldsOf = ({ schema }: RecordBatchReader) =>
    fieldsOfArrow(schema).map((field, index): NestedField => {
      const shape = field.type.kind === 'binary' && geoArrowShape(schema.fields[index].metadata);
      return shape
        ? { ...field, type: importedShape(shape, schema.metadata, source.name, field.name, context) }
        : field;
    });
  const fields = [];
  for await (const field of readWith(fieldsOf)) fields.push(field);
  return { name: source.name, fields, batches };
}

/** Feather files are compressed by default. Copies are aligned, as Arrow's arrays must be. */
async function registerCodecs(): Promise<void> {
  const zstd = await loadDecompressor('zstd');
  const decoders = [
    [CompressionType.LZ4_FRAME, decompressLz4Frame],
    [CompressionType.ZSTD, zstd.decompress],
  ] as const;
  for (const [type, decode] of decoders) {
    if (!compressionRegistry.get(type)?.decode)
      compressionRegistry.set(type, { decode: (bytes) => copyOf(decode(bytes)) });
  }
}
