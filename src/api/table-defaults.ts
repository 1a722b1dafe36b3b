import type { TableDefinition } from '../spec/new-table.js';
import { checkTableProperties } from '../spec/table-properties.js';
import type { Properties } from '../storage/file-io.js';
import { propertiesUnder } from '../storage/store-properties.js';

/** As in Java, a catalog's `table-default.*` properties go under a new table's own, and its `table-override.*` over them. */
export function withTableDefaults(definition: TableDefinition, catalog: Properties): TableDefinition {
  // The version is no property of a table, and is chosen with formatVersion.
  const { 'format-version': _, ...properties } = {
    ...Object.fromEntries(propertiesUnder(catalog, 'table-default.')),
    ...definition.properties,
    ...Object.fromEntries(propertiesUnder(catalog, 'table-override.')),
  };
  checkTableProperties(properties);
  return { ...definition, properties };
}
