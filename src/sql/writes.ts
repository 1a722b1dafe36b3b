// INSERT and CREATE TABLE ... AS. Each stores its rows in one commit.
import type { Catalog } from '../catalog/catalog.js';
import { NamedBatch } from '../columns/conform.js';
import { Schema } from '../spec/schema.js';
import { schema, t } from '../spec/schema-builder.js';
import { childFields, type NestedField, needsFormatVersion3 } from '../spec/types.js';
import { CommitStateUnknownError, TableAlreadyExistsError, ValidationError } from '../support/errors.js';
import type { BatchSource } from '../table/row-reader.js';
import { Table } from '../table/table.js';
import { suitedTo } from './duckdb/result-types.js';
import { identifiersOf, type Path } from './plan/names.js';
import { type PlannedQuery, planQuery, type QueryContext } from './query.js';
import { report } from './reports.js';
import type { CreateTable, Insert } from './syntax/statement.js';
import { folded } from './syntax/tokens.js';

const OUTCOME = schema({ table: t.string(), rows_written: t.long(), snapshot_id: t.long().optional() });

export function requireCatalog({ catalog }: QueryContext): Catalog {
  if (catalog) return catalog;
  throw new ValidationError('This statement needs a catalog. Pass one: sql(text, { catalog }).');
}

function identifierOf(target: Path, context: QueryContext): Path {
  return identifiersOf(target, requireCatalog(context), context.namespace)[0] ?? target;
}

export async function insert(
  { target, columns, overwrites, query }: Insert,
  context: QueryContext,
): Promise<BatchSource> {
  const given = context.tables.get(folded(target.join('.')));
  const table: Table =
    given instanceof Table ? given : await requireCatalog(context).loadTable(identifierOf(target, context));
  const planned = await planQuery(query, context);
  const own = table.schema().fields;
  const names =
    columns === 'by-name'
      ? planned.withRealNames(planned.fields).map(({ name }) => name)
      : (columns ?? own.map(({ name }) => name));
  if (names.length !== planned.fields.length) {
    throw new ValidationError(
      `The query gives ${planned.fields.length} columns, for ${names.length} of ${table.name}: ${names.join(', ')}. List the columns to fill, or write BY NAME.`,
    );
  }
  const fields = planned.fields.map((field, index) => {
    const column = table.schema().findField(names[index], false);
    return { ...field, name: column?.name ?? names[index], type: suitedTo(field.type, column?.type) };
  });
  return store(table, overwrites ? 'overwrite' : 'append', planned, fields, context.signal);
}

export async function createTable(
  { target, ifNotExists, partitionBy, query }: CreateTable,
  context: QueryContext,
): Promise<BatchSource> {
  const [catalog, identifier] = [requireCatalog(context), identifierOf(target, context)];
  const planned = await planQuery(query, context);
  const fields = planned.withRealNames(planned.fields);
  const untyped = fields.find((field) => holds(field, ({ type }) => type.kind === 'unknown'));
  if (untyped) throw new ValidationError(`The column ${untyped.name} has no type. Give it one, as in NULL::VARCHAR.`);
  const needsVersion3 = fields.some((field) => holds(field, ({ type }) => needsFormatVersion3(type)));
  let table: Table;
  try {
    table = await catalog.createTable(identifier, {
      schema: new Schema(fields),
      partitionBy,
      formatVersion: needsVersion3 ? 3 : 2,
    });
  } catch (error) {
    if (!(ifNotExists && error instanceof TableAlreadyExistsError)) throw error;
    return report(OUTCOME, [{ table: identifier.join('.'), rows_written: 0 }]);
  }
  try {
    return await store(table, 'append', planned, planned.fields, context.signal);
  } catch (error) {
    if (!(error instanceof CommitStateUnknownError)) await dropIfEmpty(catalog, identifier, table).catch(() => {});
    throw error;
  }
}

async function dropIfEmpty(catalog: Catalog, identifier: Path, table: Table): Promise<void> {
  if ((await table.refresh()).snapshots().length === 0) await catalog.dropTable(identifier, { purge: true });
}

function holds(field: NestedField, test: (field: NestedField) => boolean): boolean {
  return test(field) || childFields(field.type).some((child) => holds(child, test));
}

async function store(
  table: Table,
  mode: 'append' | 'overwrite',
  planned: PlannedQuery,
  fields: readonly NestedField[],
  signal: AbortSignal | undefined,
): Promise<BatchSource> {
  const named = planned.withRealNames(fields);
  let rows = 0;
  async function* data(): AsyncGenerator<NamedBatch> {
    planned.announce();
    for await (const batch of planned.batches(fields)) {
      rows += batch.length;
      yield new NamedBatch(named, batch);
    }
  }
  const snapshot = await table[mode](data() as AsyncIterable<never>, { signal });
  return report(OUTCOME, [{ table: table.name, rows_written: rows, snapshot_id: snapshot?.snapshotId }]);
}
