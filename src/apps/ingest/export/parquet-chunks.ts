import { type Batch, byteSize } from '../../../columns/vector/vector.js';
import { ParquetEncoder, ParquetWriter } from '../../../formats/parquet/writer.js';
import type { NestedField } from '../../../spec/types.js';

/** Before encoding. A row group is held in memory until it is written. */
const ROW_GROUP_BYTES = 64 * 2 ** 20;

export async function* parquetChunks(
  fields: readonly NestedField[],
  batches: AsyncIterable<Batch> | Iterable<Batch>,
): AsyncGenerator<Uint8Array> {
  const chunks: Uint8Array[] = [];
  const encoder = new ParquetEncoder(fields);
  const writer = new ParquetWriter(encoder, {
    async write(parts) {
      for (const part of parts) chunks.push(part);
    },
  });
  const group: Batch[] = [];
  let size = 0;
  for await (const batch of batches) {
    if (batch.length > 0) group.push(batch);
    size += byteSize(batch);
    if (size < ROW_GROUP_BYTES || group.length === 0) continue;
    await writer.append(await encoder.encode(group.splice(0)));
    size = 0;
    yield* chunks.splice(0);
  }
  if (group.length > 0) await writer.append(await encoder.encode(group));
  await writer.finish();
  yield* chunks;
}
