// A table that comes to exist with its first commit.
import type { TableStore } from '../engine/change/commit/table-store.js';
import type { TableState } from '../engine/metadata/model.js';
import { creationUpdates } from '../spec/new-table.js';
import { currentSchema, defaultSortOrder, defaultSpec } from '../spec/table-metadata.js';
import { CommitFailedError, NoSuchTableError } from '../support/errors.js';
import type { CatalogBackend } from './backend.js';
import { tableExists } from './catalog-errors.js';
import type { TableName } from './identifiers.js';

export function stagedStore(backend: CatalogBackend, name: TableName, staged: TableState): TableStore {
  const { metadata } = staged;
  const { formatVersion, properties, location, tableUuid } = metadata;
  const [schema, spec, sortOrder] = [currentSchema(metadata), defaultSpec(metadata), defaultSortOrder(metadata)];
  const creation = creationUpdates({ formatVersion, schema, spec, sortOrder, properties }, location, tableUuid);

  async function load(): Promise<TableState> {
    const state = await backend
      .loadTable(name)
      .catch((error) => (error instanceof NoSuchTableError ? staged : Promise.reject(error)));
    if (state.metadata.tableUuid !== tableUuid) throw tableExists(name);
    return state;
  }

  return {
    load,
    async commit(change) {
      if (change.base !== staged) return backend.commitTable(name, change);
      await change.filesWritten;
      try {
        return await backend.commitCreation(name, [...creation, ...change.updates]);
      } catch (error) {
        if (!(error instanceof CommitFailedError)) throw error;
        // The table that is in the way may be this very one, if the request was sent twice.
        const found = await backend.loadTable(name).catch(() => undefined);
        if (found && found.metadata.tableUuid !== tableUuid) throw tableExists(name);
        throw !found && (await backend.views.viewExists(name).catch(() => false)) ? tableExists(name, true) : error;
      }
    },
  };
}
