// Spark's sixteen metadata tables by name: as rows for the API, and as columns for SQL and the command line.
import { evolveBatch } from '../../columns/convert/evolve.js';
import { fromRows } from '../../columns/convert/from-values.js';
import { locatorOfRows } from '../../columns/convert/row-locator.js';
import type { Batch } from '../../columns/vector/vector.js';
import type { TableState } from '../../engine/metadata/model.js';
import { chooseSnapshot, SNAPSHOT_CHOICES, type SnapshotChoice } from '../../engine/read/choose-snapshot.js';
import { projectFields } from '../../engine/read/projection.js';
import { schema } from '../../spec/schema-builder.js';
import type { Snapshot } from '../../spec/snapshot.js';
import type { NestedField } from '../../spec/types.js';
import { ValidationError } from '../../support/errors.js';
import { checkOptions, suggest } from '../../support/options.js';
import type { MetadataRows } from './columns.js';
import { entries, files } from './file-tables.js';
import { history, metadataLogEntries, refs, snapshots } from './log-tables.js';
import { allManifests, manifests } from './manifest-tables.js';
import { partitions } from './partitions-table.js';
import { positionDeletes } from './position-deletes-table.js';

const dataFiles = (table: TableState, chosen: readonly Snapshot[]) => files(table, chosen, 'data');
const deleteFiles = (table: TableState, chosen: readonly Snapshot[]) => files(table, chosen, 'deletes');

const OF_WHOLE_TABLE = {
  snapshots,
  history,
  refs,
  metadata_log_entries: metadataLogEntries,
  all_manifests: allManifests,
  all_entries: entries,
  all_files: files,
  all_data_files: dataFiles,
  all_delete_files: deleteFiles,
};
const OF_ONE_SNAPSHOT = {
  manifests,
  entries,
  files,
  data_files: dataFiles,
  delete_files: deleteFiles,
  partitions,
  position_deletes: positionDeletes,
};
const TABLES = { ...OF_WHOLE_TABLE, ...OF_ONE_SNAPSHOT };

export type MetadataTableName = keyof typeof TABLES;
export type MetadataRow<Name extends MetadataTableName> =
  ReturnType<(typeof TABLES)[Name]> extends MetadataRows<infer Row> ? Row : never;

export const METADATA_TABLE_NAMES = Object.keys(TABLES) as MetadataTableName[];

export function isMetadataTableName(name: string): name is MetadataTableName {
  return Object.hasOwn(TABLES, name);
}

function open(table: TableState, name: string, choice: SnapshotChoice): MetadataRows<object> {
  if (!isMetadataTableName(name)) {
    throw new ValidationError(
      `There is no metadata table "${name}". ${suggest(name, METADATA_TABLE_NAMES, 'They are')}`,
    );
  }
  checkOptions(`the metadata table ${name}`, choice, SNAPSHOT_CHOICES);
  if (Object.hasOwn(OF_ONE_SNAPSHOT, name)) {
    const { snapshot } = chooseSnapshot(table.metadata, choice);
    return TABLES[name](table, snapshot ? [snapshot] : []);
  }
  if (Object.keys(choice).length > 0) {
    throw new ValidationError(`The metadata table ${name} covers all snapshots, so leave out the choice of one.`);
  }
  return TABLES[name](table, table.metadata.snapshots);
}

export async function metadataRows<Name extends MetadataTableName>(
  table: TableState,
  name: Name,
  choice: SnapshotChoice = {},
): Promise<MetadataRow<Name>[]> {
  const rows: object[] = [];
  for await (const piece of open(table, name, choice).pieces()) for (const row of piece) rows.push(row);
  return rows as MetadataRow<Name>[];
}

export interface MetadataTable {
  readonly fields: readonly NestedField[];
  batches(): AsyncIterable<Batch>;
}

/** Reads nothing until its batches are asked for. */
export function metadataTable(
  table: TableState,
  name: string,
  choice: SnapshotChoice = {},
  selected?: readonly string[],
): MetadataTable {
  const { columns, pieces } = open(table, name, choice);
  const whole = schema(columns);
  const all = whole.fields;
  const fields = withoutEmptyStructs(selected ? projectFields(selected, whole, whole, true) : all);
  return {
    fields,
    async *batches() {
      for await (const rows of pieces()) {
        if (rows.length > 0)
          yield evolveBatch(fromRows(rows, all, locatorOfRows(`${table.name}.${name}`)), all, fields);
      }
    },
  };
}

/** Parquet and SQL have no empty structs, so an unpartitioned table has no `partition` column, as in Spark. */
function withoutEmptyStructs(fields: readonly NestedField[]): NestedField[] {
  return fields.flatMap((field): NestedField[] => {
    if (field.type.kind !== 'struct') return [field];
    const children = withoutEmptyStructs(field.type.fields);
    return children.length > 0 ? [{ ...field, type: { kind: 'struct', fields: children } }] : [];
  });
}
