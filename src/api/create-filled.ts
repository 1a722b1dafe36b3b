import type { Identifier } from '../catalog/identifiers.js';
import type { WriteOptions } from '../engine/change/write-options.js';
import { CommitStateUnknownError, UnsupportedFeatureError } from '../support/errors.js';
import type { Catalog, CreateTableOptions } from './catalog.js';
import type { Table } from './table.js';
import type { Transaction } from './transaction.js';

/** Creates a table with what `fill` writes: in one commit, or else in two where the catalog cannot stage a table. */
export async function createFilled(
  catalog: Catalog,
  identifier: Identifier,
  definition: Omit<CreateTableOptions, 'ifNotExists'>,
  fill: (transaction: Transaction) => unknown,
  options: WriteOptions = {},
): Promise<Table> {
  let isStaged = false;
  const fillStaged = (transaction: Transaction) => {
    isStaged = true;
    return fill(transaction);
  };
  try {
    return await catalog.createTableTransaction(identifier, definition, fillStaged, options);
  } catch (error) {
    if (isStaged || !(error instanceof UnsupportedFeatureError)) throw error;
  }
  const table = await catalog.createTable(identifier, definition);
  try {
    await table.transaction(fill, options);
    return table;
  } catch (error) {
    // A failure to tidy up must not hide why the write failed.
    if (!(error instanceof CommitStateUnknownError)) await dropIfEmpty(catalog, identifier, table).catch(() => {});
    throw error;
  }
}

async function dropIfEmpty(catalog: Catalog, identifier: Identifier, table: Table): Promise<void> {
  // Another writer may have found the table meanwhile.
  if ((await table.refresh()).snapshots().length > 0) return;
  // Some catalogs refuse to purge.
  await catalog.dropTable(identifier, { purge: true }).catch(() => catalog.dropTable(identifier));
}
