import type { Catalog } from '../../../api/catalog.js';
import { toTableName } from '../../../catalog/identifiers.js';
import type { TableState } from '../../../engine/metadata/model.js';
import { pathName } from '../../../spec/schema.js';
import { sortFieldToString } from '../../../spec/sort-order.js';
import {
  currentSchema,
  defaultSortOrder,
  defaultSpec,
  headOf,
  type TableMetadata,
} from '../../../spec/table-metadata.js';
import { termToString } from '../../../spec/terms.js';
import { isPrimitive, type NestedField, typeToString } from '../../../spec/types.js';
import { mapConcurrently } from '../../../support/concurrency.js';
import { IcebergError } from '../../../support/errors.js';
import { stringifyJson } from '../../../support/json.js';
import type { ServedCatalog } from '../served-catalog.js';
import { canBeKey } from './keys.js';
import { pageOf, type Query } from './query.js';

const LOADS_AT_ONCE = 4;

export async function tablesPage(served: ServedCatalog, query: Query) {
  const search = query.text('search')?.toLowerCase() ?? '';
  const names = (await tablesBelow(served.catalog)).filter((parts) => parts.join('.').toLowerCase().includes(search));
  const page = pageOf(names, query.count('offset'), 25);
  const items = await mapConcurrently(page.items, LOADS_AT_ONCE, async (parts) => {
    const names = { ns: parts.slice(0, -1).join('.'), table: parts.at(-1) };
    try {
      return { ...names, ...outlineOf((await served.loadTable(toTableName(parts))).metadata) };
    } catch (error) {
      // One damaged table must not hide the others.
      if (error instanceof IcebergError) return { ...names, error: error.message };
      throw error;
    }
  });
  return { catalog: served.catalog.name, ...page, items };
}

async function tablesBelow(catalog: Catalog, parent: string[] = []): Promise<string[][]> {
  let tables = parent.length > 0 ? await catalog.listTables(parent) : [];
  for (const child of await catalog.listNamespaces(parent)) tables = tables.concat(await tablesBelow(catalog, child));
  return tables;
}

function outlineOf(metadata: TableMetadata) {
  const schema = currentSchema(metadata);
  const head = headOf(metadata);
  // `null` where the writer kept no total.
  const total = (key: string) => (head ? Number(head.summary[key] ?? Number.NaN) : 0);
  const partitions = defaultSpec(metadata).fields.filter(({ transform }) => transform.kind !== 'void');
  return {
    columns: schema.fields.length,
    partitionBy: partitions.map((field) => termToString(schema, field)),
    records: total('total-records'),
    dataFiles: total('total-data-files'),
    bytes: total('total-files-size'),
    snapshots: metadata.snapshots.length,
    updatedMs: metadata.lastUpdatedMs,
  };
}

export function describeTable({ metadata }: TableState) {
  const schema = currentSchema(metadata);
  const fields = schema.fieldIds().map((fieldId) => {
    const path = schema.findPath(fieldId) as NestedField[];
    const { id, type, required, doc, writeDefault } = path[path.length - 1];
    return {
      id,
      name: pathName(path),
      type: isPrimitive(type) ? typeToString(type) : type.kind,
      required,
      doc,
      default: writeDefault === undefined ? undefined : stringifyJson(writeDefault),
      isIdentifier: schema.identifierFieldIds.includes(id),
      canBeKey: canBeKey(path),
    };
  });
  return {
    ...outlineOf(metadata),
    fields,
    sortBy: defaultSortOrder(metadata).fields.map((field) => sortFieldToString(schema, field)),
    formatVersion: metadata.formatVersion,
    location: metadata.location,
    properties: Object.entries(metadata.properties),
    refs: Array.from(metadata.refs, ([name, { type }]) => ({ name, type })),
  };
}

export async function tableHealth(table: TableState, { signal }: Query) {
  const { ok, checks } = await (await import('../../../features/maintenance/health.js')).health(table, { signal });
  return { ok, checks };
}
