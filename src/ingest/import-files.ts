import type { Catalog } from '../catalog/catalog.js';
import { dotted, type Identifier, toTableName } from '../catalog/identifiers.js';
import type { NamedBatch } from '../columns/conform.js';
import { snapshotWithKey } from '../commit/commit-loop.js';
import type { Schema } from '../spec/schema.js';
import { ColumnType } from '../spec/schema-builder.js';
import type { Snapshot } from '../spec/snapshot.js';
import { type NestedField, typeToString } from '../spec/types.js';
import { defined } from '../spec/wire.js';
import { NoSuchNamespaceError, NoSuchTableError, ValidationError } from '../support/errors.js';
import { describeValue, suggest } from '../support/options.js';
import type { Table } from '../table/table.js';
import { checkImportOptions, type ImportOptions, typeOverrides } from './import-options.js';
import { NameMatcher } from './match-names.js';
import { describeNewTable, numbered, withNewTable } from './new-table.js';
import { asProperty, type OptionWords } from './option-words.js';
import type { SchemaChange } from './plan-columns.js';
import { prepareImport } from './prepare-import.js';
import { type ImportSource, TemporaryFiles } from './source.js';

export interface ImportResult {
  /** The rows that the files hold. */
  readonly rows: number;
  /** Whether the table is new, or in a dry run would be. */
  readonly created: boolean;
  /** The table's columns after the import. */
  readonly schema: Schema;
  /** Whatever was assumed or changed. */
  readonly notices: readonly string[];
  /** None in a dry run, or for an upsert that changed nothing. */
  readonly snapshot?: Snapshot;
  /** Of an upsert. */
  readonly rowsInserted?: number;
  readonly rowsUpdated?: number;
}

/**
 * Loads CSV, TSV, JSON, JSON Lines, Parquet, Arrow and xlsx files into a table, in one commit. A missing table is
 * created, with the narrowest types that change no value.
 *
 * @example
 * const { rows, notices } = await importFiles(catalog, 'shop.orders', ['orders.csv'], { mode: 'upsert', key: 'id' });
 */
export function importFiles(
  catalog: Catalog,
  identifier: Identifier,
  sources: ImportSource | readonly ImportSource[],
  options: ImportOptions = {},
): Promise<ImportResult> {
  return runImport(catalog, identifier, sources, options, asProperty);
}

/** `importFiles`, with messages that spell options as `option` does. */
export async function runImport(
  catalog: Catalog,
  identifier: Identifier,
  sources: ImportSource | readonly ImportSource[],
  options: ImportOptions,
  option: OptionWords,
): Promise<ImportResult> {
  checkImportOptions(options, option);
  const [name, files, types] = [toTableName(identifier), [sources].flat(), typeOverrides(options)];
  if (files.length === 0) throw new ValidationError('There is no file to import. Name at least one.');
  const notices = new Set<string>();
  const notice = (message: string) => {
    if (!notices.has(message)) options.onNotice?.(message);
    notices.add(message);
  };
  const table = await catalog.loadTable(identifier).catch((error) => {
    if (error instanceof NoSuchTableError || error instanceof NoSuchNamespaceError) return undefined;
    throw error;
  });
  if (options.mode === 'upsert' && !options.key && !table?.schema().identifierFieldIds.length) {
    throw new ValidationError(
      `An upsert into ${dotted(name)} needs the columns that identify a row. Name them with ${option('key')}.`,
    );
  }
  if (table && (options.partitionBy || options.sortBy)) {
    notice(`${dotted(name)} exists, so its partitioning and sort order stay as they are.`);
  }

  const earlier = table && snapshotWithKey(table.metadata, options.idempotencyKey);
  if (earlier) {
    notice(
      `Snapshot ${earlier.snapshotId} already has this idempotency key, so nothing is written. To load again, even after an undo, give another key.`,
    );
  }

  const temporary = new TemporaryFiles();
  try {
    const { fields, changes, batches, rowCount } = await prepareImport(files, temporary, {
      read: options,
      existing: table?.schema().fields,
      types,
      evolveSchema: options.evolveSchema ?? false,
      overwrites: options.mode === 'overwrite',
      signal: options.signal,
      onProgress: options.onProgress,
      notice,
      option,
    });
    for (const { kind, path, type } of changes) {
      notice(
        `Column ${describeValue(path.join('.'))} is ${kind === 'add' ? 'added as' : 'widened to'} ${typeToString(type)}.`,
      );
    }
    const key = keyColumns(options, fields);
    const identifiers = options.mode === 'upsert' ? (table?.schema().identifierFieldIds ?? []) : [];
    const identifying = fields.filter(({ id }) => identifiers.includes(id)).map((field) => field.name);
    // An identifier inside a struct is left to the upsert's own check.
    const unique = key.length === 0 && identifying.length === identifiers.length ? identifying : key;
    const result = (outcome: Pick<ImportResult, 'schema'>) => ({
      rows: rowCount(),
      created: !table,
      ...outcome,
      notices: [...notices],
    });
    const check = async (schema: Schema) => {
      for await (const _ of batches(schema.fields, unique));
      return result({ schema });
    };
    if (table && options.dryRun) return await check(changes.length > 0 ? numbered(fields) : table.schema());
    if (table) return result(await commit(table, changes, batches(fields, unique), key, options));
    const definition = describeNewTable(fields, key, options, notice);
    if (options.dryRun) return await check(definition.schema);
    const fill = (created: Table) => commit(created, [], batches(definition.schema.fields, unique), key, options);
    return result(await withNewTable(catalog, name, definition, fill));
  } finally {
    await temporary.remove();
  }
}

function keyColumns({ key = [] }: ImportOptions, fields: readonly NestedField[]): string[] {
  const names = fields.map(({ name }) => name);
  const matcher = new NameMatcher(names);
  return [key].flat().map((name) => {
    const index = matcher.find(name);
    if (index !== undefined) return names[index];
    throw new ValidationError(
      `The key ${describeValue(name)} is no column. ${suggest(name, names, 'The columns are')}`,
    );
  });
}

async function commit(
  table: Table,
  changes: readonly SchemaChange[],
  batches: AsyncIterable<NamedBatch>,
  key: readonly string[],
  { mode = 'append', branch, snapshotProperties, idempotencyKey, effectiveAt, signal }: ImportOptions,
): Promise<Omit<ImportResult, 'rows' | 'created' | 'notices'>> {
  // Every write takes these, but its public type leaves them out.
  const data = batches as AsyncIterable<never>;
  let counts: Pick<ImportResult, 'rowsInserted' | 'rowsUpdated'> = {};
  const snapshot = await table.transaction(async (transaction) => {
    const update = transaction.updateSchema();
    for (const { kind, path, type } of changes) {
      if (kind === 'add') update.addColumn(path, new ColumnType({ type, required: false }));
      else update.widenColumn(path, new ColumnType({ type, required: true }));
    }
    if (changes.length > 0) await update.commit();
    if (mode !== 'upsert') return transaction[mode](data);
    const { rowsInserted, rowsUpdated } = await transaction.upsert(data, key.length > 0 ? { key } : {});
    counts = { rowsInserted, rowsUpdated };
  }, defined({ branch, snapshotProperties, idempotencyKey, effectiveAt, signal }));
  return { schema: table.schema(), snapshot, ...counts };
}
