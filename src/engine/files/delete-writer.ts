// Removed positions, stored as position delete files in v2 and as deletion vectors in v3.
import { constantVector, longVector } from '../../columns/vector/datums.js';
import { ParquetEncoder, ParquetWriter } from '../../formats/parquet/writer.js';
import { DELETE_FILE_PATH, DELETE_POS } from '../../spec/metadata-columns.js';
import { Schema } from '../../spec/schema.js';
import { specById, type TableMetadata } from '../../spec/table-metadata.js';
import { concatBytes } from '../../support/bytes.js';
import { mapConcurrently } from '../../support/concurrency.js';
import type { DataFile, TableState } from '../metadata/model.js';
import { fileNamer } from './file-locations.js';
import { metricsOf } from './metrics.js';
import { encodeOptionsOf } from './settings.js';

export interface DeletedPositions {
  readonly dataFile: DataFile;
  /** Ascending, distinct, and at least one. */
  readonly positions: Float64Array;
}

const DELETE_SCHEMA = new Schema([DELETE_FILE_PATH, DELETE_POS]);
const ROWS_PER_GROUP = 2 ** 17;

/** One delete file or vector for each data file. On any failure it leaves no file behind. */
export async function writePositionDeletes(
  table: TableState,
  deleted: readonly DeletedPositions[],
): Promise<DataFile[]> {
  const { metadata, io } = table;
  const nameFile = fileNamer(metadata);
  const locations: string[] = [];
  const store = async (location: string, bytes: Uint8Array) => {
    locations.push(location);
    await io.write(location, bytes);
    return { filePath: location, fileSizeInBytes: bytes.length };
  };
  const describe = ({ dataFile: { specId, partition, filePath }, positions }: DeletedPositions) =>
    ({
      content: 'position-deletes',
      specId,
      partition,
      recordCount: positions.length,
      referencedDataFile: filePath,
    }) as const;
  try {
    if (metadata.formatVersion >= 3 && deleted.length > 0) {
      const { writeDeletionVectors } = await import('../../formats/puffin/deletion-vector.js');
      const { bytes, blobs } = writeDeletionVectors(
        deleted.map(({ dataFile, positions }) => ({ referencedDataFile: dataFile.filePath, positions })),
      );
      const stored = await store(nameFile({ specId: 0, fields: [] }, [], '-deletes.puffin'), bytes);
      return deleted.map((each, index) => ({
        ...describe(each),
        ...stored,
        fileFormat: 'PUFFIN',
        contentOffset: blobs[index].offset,
        contentSizeInBytes: blobs[index].length,
      }));
    }
    return await mapConcurrently(deleted, 8, async (each) => {
      const { bytes, metrics } = await encodePositionDeletes(metadata, [[each.dataFile.filePath, each.positions]]);
      const stored = await store(
        nameFile(specById(metadata, each.dataFile.specId), each.dataFile.partition, '-deletes.parquet'),
        bytes,
      );
      return { ...describe(each), ...stored, fileFormat: 'PARQUET', ...metrics };
    });
  } catch (error) {
    await io.delete(locations).catch(() => {});
    throw error;
  }
}

/** A Parquet delete file. The data files come in the order of their paths, and their positions ascending. */
export async function encodePositionDeletes(
  metadata: TableMetadata,
  deleted: readonly (readonly [dataFilePath: string, positions: ArrayLike<number>])[],
): Promise<{ bytes: Uint8Array; metrics: ReturnType<typeof metricsOf> }> {
  const parts: Uint8Array[] = [];
  const encoder = new ParquetEncoder(DELETE_SCHEMA.fields, encodeOptionsOf(metadata));
  const writer = new ParquetWriter(encoder, { write: async (written) => void parts.push(...written) });
  for (const [path, positions] of deleted) {
    for (let start = 0; start < positions.length; start += ROWS_PER_GROUP) {
      const length = Math.min(ROWS_PER_GROUP, positions.length - start);
      const columns = [
        constantVector(DELETE_FILE_PATH.type, path, length),
        longVector(length, (i) => positions[start + i]),
      ];
      await writer.append(await encoder.encode([{ length, columns }]));
    }
  }
  const { summaries } = await writer.finish();
  // Older readers find the data file by bounds that are equal, so they must be whole.
  const metrics = metricsOf(summaries, DELETE_SCHEMA, () => ({ kind: 'bounds', length: Number.POSITIVE_INFINITY }));
  return { bytes: concatBytes(parts), metrics };
}
