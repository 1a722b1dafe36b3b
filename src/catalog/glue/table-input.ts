// An Iceberg table as Glue, and so Athena and Lake Formation, describe it.

import type { TableState } from '../../engine/metadata/model.js';
import { currentSchema, type TableMetadata } from '../../spec/table-metadata.js';
import type { IcebergType } from '../../spec/types.js';
import type { Column, Table, TableInput } from './glue-model.js';

/** Lake Formation grants access to these folders along with the table's own. */
const FOLDER_PROPERTIES = [
  'write.data.path',
  'write.metadata.path',
  'write.object-storage.path',
  'write.folder-storage.path',
];

export function metadataLocationOf({ Parameters = {} }: Table): string | undefined {
  return Parameters.table_type?.toUpperCase() === 'ICEBERG' ? Parameters.metadata_location : undefined;
}

/** What can be written back of a table. An update replaces it whole, so what is left out is lost. */
export function inputOf(table: Table): TableInput {
  const { Name, Description, Owner, Retention, StorageDescriptor, PartitionKeys, TableType, Parameters } = table;
  return { Name, Description, Owner, Retention, StorageDescriptor, PartitionKeys, TableType, Parameters };
}

/** Descriptions and parameters that were set in Glue are carried over from `before`. */
export function tableInput(name: string, { metadata, metadataLocation }: TableState, before?: Table): TableInput {
  const previous = before && metadataLocationOf(before);
  return {
    ...(before && inputOf(before)),
    Name: name,
    TableType: 'EXTERNAL_TABLE',
    Description: metadata.properties.comment?.slice(0, 2048) ?? before?.Description,
    Parameters: {
      ...before?.Parameters,
      table_type: 'ICEBERG',
      metadata_location: metadataLocation,
      ...(previous && { previous_metadata_location: previous }),
    },
    StorageDescriptor: {
      ...before?.StorageDescriptor,
      Location: metadata.location,
      AdditionalLocations: [...new Set(FOLDER_PROPERTIES.flatMap((key) => metadata.properties[key] ?? []))],
      Columns: columnsOf(metadata, before?.StorageDescriptor?.Columns ?? []),
    },
  };
}

/** Columns of earlier schemas are listed too, as in Java, so that grants on them hold for time travel. */
function columnsOf(metadata: TableMetadata, before: readonly Column[]): Column[] {
  const current = currentSchema(metadata);
  const columns = new Map<string, Column>();
  for (const schema of [current, ...metadata.schemas]) {
    for (const { id, name, type, required, doc } of schema.fields) {
      const key = name.toLowerCase();
      if (columns.has(key)) continue;
      const old = before.find((column) => column.Name?.toLowerCase() === key);
      columns.set(key, {
        Name: name,
        Type: hiveType(type),
        Comment: doc?.replace(/\s/g, ' ').slice(0, 255) ?? old?.Comment,
        Parameters: {
          ...old?.Parameters,
          'iceberg.field.id': String(id),
          'iceberg.field.optional': String(!required),
          'iceberg.field.current': String(schema === current),
        },
      });
    }
  }
  return [...columns.values()];
}

function hiveType(type: IcebergType): string {
  switch (type.kind) {
    case 'struct':
      return `struct<${type.fields.map((field) => `${field.name}:${hiveType(field.type)}`).join(',')}>`;
    case 'list':
      return `array<${hiveType(type.element.type)}>`;
    case 'map':
      return `map<${hiveType(type.key.type)},${hiveType(type.value.type)}>`;
    case 'decimal':
      return `decimal(${type.precision},${type.scale})`;
    case 'long':
      return 'bigint';
    case 'time':
    case 'uuid':
      return 'string';
    case 'fixed':
      return 'binary';
    default:
      return type.kind.startsWith('timestamp') ? 'timestamp' : type.kind;
  }
}
