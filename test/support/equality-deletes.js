// icecore reads equality deletes and never writes them, so tests make their own, as a streaming writer would.

import { handleOf } from '../../src/api/internals.js';
import { fromRows } from '../../src/columns/convert/from-values.js';
import { locatorOfRows } from '../../src/columns/convert/row-locator.js';
import { writeNewFiles } from '../../src/engine/change/append.js';
import { newSnapshotId, produceSnapshot } from '../../src/engine/change/commit/snapshot-producer.js';
import { targetOf } from '../../src/engine/change/write-options.js';
import { fileNamer } from '../../src/engine/files/file-locations.js';
import { metricsOf } from '../../src/engine/files/metrics.js';
import { encodeOptionsOf } from '../../src/engine/files/settings.js';
import { ParquetEncoder, ParquetWriter } from '../../src/formats/parquet/writer.js';
import { Schema } from '../../src/spec/schema.js';

/**
 * Commits one equality delete file for `keys`, such as `[{ id: 1 }]`, whose properties name its top-level columns.
 * `append` are rows that the same snapshot adds, and that the deletes so do not reach. A partitioned table needs the
 * `partition` tuple, in stored values. Other options are those of a write. Resolves to the snapshot.
 */
export async function commitEqualityDeletes(table, keys, { append = [], partition = [], specId, ...options } = {}) {
  const handle = handleOf(table);
  const state = await handle.refreshForWrite();
  const { metadata, io } = state;
  const spec = metadata.partitionSpecs.find((each) => each.specId === (specId ?? metadata.defaultSpecId));
  const fields = table.schema().fields.filter(({ name }) => Object.hasOwn(keys[0], name));
  const parts = [];
  const encoder = new ParquetEncoder(fields, encodeOptionsOf(metadata));
  const writer = new ParquetWriter(encoder, { write: async (written) => void parts.push(...written) });
  await writer.append(await encoder.encode([fromRows(keys, fields, locatorOfRows(state.name))]));
  const { summaries } = await writer.finish();
  const [filePath, bytes] = [fileNamer(metadata)(spec, partition, '-deletes.parquet'), Buffer.concat(parts)];
  await io.write(filePath, bytes);
  const deletes = {
    content: 'equality-deletes',
    filePath,
    fileFormat: 'PARQUET',
    specId: spec.specId,
    partition,
    recordCount: keys.length,
    fileSizeInBytes: bytes.length,
    equalityIds: fields.map(({ id }) => id),
    ...metricsOf(summaries, new Schema(fields), () => ({ kind: 'bounds', length: 16 })),
  };
  const { files } = await writeNewFiles(state, append, {});
  const change = {
    ...targetOf(metadata, options),
    snapshotId: newSnapshotId(),
    operation: files.length > 0 ? 'overwrite' : 'delete',
    added: [...files, deletes],
  };
  return (await handle.commit({ apply: (draft) => produceSnapshot(draft, change) })).snapshot;
}
