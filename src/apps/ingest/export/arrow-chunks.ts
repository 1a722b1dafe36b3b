import { RecordBatchFileWriter } from 'apache-arrow';
import { toArrowBatch, toArrowSchema } from '../../../columns/convert/arrow-out.js';
import type { Batch } from '../../../columns/vector/vector.js';
import type { NestedField } from '../../../spec/types.js';
import { concatBytes } from '../../../support/bytes.js';

/** The library's own sink queues without bound; this one is emptied after each batch. */
class DrainedWriter extends RecordBatchFileWriter {
  #parts: Uint8Array[] = [];

  protected override _write(chunk: Uint8Array): this {
    if (this._started && chunk.byteLength > 0) {
      this.#parts.push(new Uint8Array(chunk.buffer, chunk.byteOffset, chunk.byteLength));
      this._position += chunk.byteLength;
    }
    return this;
  }

  drain(): Uint8Array {
    return concatBytes(this.#parts.splice(0));
  }
}

/** Arrow's IPC file format. */
export async function* arrowChunks(
  fields: readonly NestedField[],
  batches: AsyncIterable<Batch> | Iterable<Batch>,
): AsyncGenerator<Uint8Array> {
  const schema = toArrowSchema(fields);
  const writer = new DrainedWriter();
  writer.reset(undefined, schema);
  for await (const batch of batches) {
    if (batch.length === 0) continue;
    writer.write(toArrowBatch(batch, schema));
    yield writer.drain();
  }
  writer.finish();
  yield writer.drain();
}
