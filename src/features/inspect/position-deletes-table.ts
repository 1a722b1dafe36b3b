import { toRows } from '../../columns/convert/to-values.js';
import { isDeletionVector, type ManifestEntry, type TableState } from '../../engine/metadata/model.js';
import { isLive, snapshotEntries } from '../../engine/metadata/walk.js';
import { readDeletionVector } from '../../engine/read/delete-loader.js';
import { readColumns } from '../../engine/read/file-columns.js';
import { openFile } from '../../engine/read/open-file.js';
import { DELETE_FILE_PATH, DELETE_POS, DELETE_ROW_ID } from '../../spec/metadata-columns.js';
import { type ColumnsRow, t } from '../../spec/schema-builder.js';
import type { Snapshot } from '../../spec/snapshot.js';
import { currentSchema, type TableMetadata } from '../../spec/table-metadata.js';
import { type IcebergType, isTimestamp } from '../../spec/types.js';
import { mapAhead } from '../../support/concurrency.js';
import { inFile } from '../../support/errors.js';
import { count, type MetadataRows, partitionReader, plainValue, shownPartitionFields, structOf } from './columns.js';

function columnsOf(metadata: TableMetadata) {
  return {
    file_path: t.string(),
    pos: count,
    row: structOf(currentSchema(metadata).fields.map((field) => ({ ...field, required: false }))).optional(),
    partition: structOf(shownPartitionFields(metadata)),
    spec_id: t.int(),
    delete_file_path: t.string(),
    content_offset: count.optional(),
    content_size_in_bytes: count.optional(),
  };
}
export type PositionDeletesRow = ColumnsRow<ReturnType<typeof columnsOf>>;
type DeletedRow = Pick<PositionDeletesRow, 'file_path' | 'pos' | 'row'>;

const FILES_AT_ONCE = 4;

export function positionDeletes(table: TableState, snapshots: readonly Snapshot[]): MetadataRows<PositionDeletesRow> {
  const partitionOf = partitionReader(table.metadata);
  const read = async (entry: ManifestEntry) => {
    const { file } = entry;
    const deleted = await deletedRows(table, entry).catch((error) => {
      throw inFile(error, 'delete file', file.filePath);
    });
    const source = {
      partition: partitionOf(file),
      spec_id: file.specId,
      delete_file_path: file.filePath,
      content_offset: file.contentOffset ?? null,
      content_size_in_bytes: file.contentSizeInBytes ?? null,
    };
    return deleted.map((row) => ({ ...row, ...source }));
  };
  return {
    columns: columnsOf(table.metadata),
    async *pieces() {
      for await (const entries of snapshotEntries(table, snapshots, 'deletes')) {
        const wanted = entries.filter((entry) => isLive(entry) && entry.file.content === 'position-deletes');
        yield* mapAhead(wanted, FILES_AT_ONCE, read);
      }
    },
  };
}

async function deletedRows(table: TableState, entry: ManifestEntry): Promise<DeletedRow[]> {
  const { file } = entry;
  if (isDeletionVector(file)) {
    const file_path = file.referencedDataFile as string;
    return Array.from(await readDeletionVector(table, file), (pos) => ({ file_path, pos, row: null }));
  }
  const type = { kind: 'struct', fields: currentSchema(table.metadata).fields } as const;
  const fields = [DELETE_FILE_PATH, DELETE_POS, { id: DELETE_ROW_ID, name: 'row', required: false, type }];
  const rows: DeletedRow[] = [];
  for (const piece of (await openFile(table, file, fields)).pieces) {
    const batch = await readColumns(table.metadata, entry, piece, fields);
    for (const { file_path, pos, row } of toRows(batch, fields, 'bigint') as DeletedRow[])
      rows.push({ file_path, pos: Number(pos), row: withPlainTimestamps(type, row) as DeletedRow['row'] });
  }
  return rows;
}

/** A value whose timestamps are `bigint`s, with those as the other metadata tables give them. */
function withPlainTimestamps(type: IcebergType, value: unknown): unknown {
  if (value === null) return null;
  switch (type.kind) {
    case 'struct':
      return Object.fromEntries(
        type.fields.map((field) => [
          field.name,
          withPlainTimestamps(field.type, (value as Record<string, unknown>)[field.name]),
        ]),
      );
    case 'list':
      return (value as unknown[]).map((item) => withPlainTimestamps(type.element.type, item));
    case 'map':
      return new Map(
        Array.from(value as Map<unknown, unknown>, ([key, item]) => [
          withPlainTimestamps(type.key.type, key),
          withPlainTimestamps(type.value.type, item),
        ]),
      );
    default:
      return isTimestamp(type) ? plainValue(type, value as bigint) : value;
  }
}
