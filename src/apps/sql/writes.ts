// INSERT and CREATE TABLE ... AS. Each stores its rows in one commit.

import type { Catalog } from '../../api/catalog.js';
import { createFilled } from '../../api/create-filled.js';
import type { BatchSource } from '../../api/internals.js';
import { Table } from '../../api/table.js';
import { NamedBatch } from '../../columns/convert/conform.js';
import { Schema } from '../../spec/schema.js';
import { schema, t } from '../../spec/schema-builder.js';
import { childFields, type NestedField, needsFormatVersion3 } from '../../spec/types.js';
import { TableAlreadyExistsError, ValidationError } from '../../support/errors.js';
import { suitedTo, withRealNames } from './duckdb/result-types.js';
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
      ? withRealNames(planned.fields).map(({ name }) => name)
      : (columns ?? own.map(({ name }) => name));
  if (names.length !== planned.fields.length) {
    throw new ValidationError(
      `The query gives ${planned.fields.length} columns, for ${names.length} of ${table.name}: ${names.join(', ')}. List the columns to fill, or write BY NAME.`,
    );
  }
  const fields = planned.fields.map((field, index) => {
    const column = table.schema().findPath([names[index]], false)?.[0];
    return { ...field, name: column?.name ?? names[index], type: suitedTo(field.type, column?.type) };
  });
  const { data, written } = rowsOf(planned, fields);
  const snapshot = await table[overwrites ? 'overwrite' : 'append'](data, { signal: context.signal });
  return report(OUTCOME, [{ table: table.name, rows_written: written(), snapshot_id: snapshot.snapshotId }]);
}

export async function createTable(
  { target, ifNotExists, partitionBy, query }: CreateTable,
  context: QueryContext,
): Promise<BatchSource> {
  const [catalog, identifier] = [requireCatalog(context), identifierOf(target, context)];
  const planned = await planQuery(query, context);
  const fields = withRealNames(planned.fields);
  const untyped = fields.find((field) => holds(field, ({ type }) => type.kind === 'unknown'));
  if (untyped) throw new ValidationError(`The column ${untyped.name} has no type. Give it one, as in NULL::VARCHAR.`);
  const needsVersion3 = fields.some((field) => holds(field, ({ type }) => needsFormatVersion3(type)));
  const definition = { schema: new Schema(fields), partitionBy, formatVersion: needsVersion3 ? 3 : 2 } as const;
  const { data, written } = rowsOf(planned, planned.fields);
  try {
    const table = await createFilled(catalog, identifier, definition, (tx) => tx.append(data), {
      signal: context.signal,
    });
    return report(OUTCOME, [
      { table: table.name, rows_written: written(), snapshot_id: table.currentSnapshot()?.snapshotId },
    ]);
  } catch (error) {
    if (!(ifNotExists && error instanceof TableAlreadyExistsError)) throw error;
    return report(OUTCOME, [{ table: identifier.join('.'), rows_written: 0 }]);
  }
}

function holds(field: NestedField, test: (field: NestedField) => boolean): boolean {
  return test(field) || childFields(field.type).some((child) => holds(child, test));
}

/** The query's rows as a write's data, and a count of those that it has taken. */
function rowsOf(
  planned: PlannedQuery,
  fields: readonly NestedField[],
): { data: AsyncIterable<never>; written(): number } {
  const named = withRealNames(fields);
  let rows = 0;
  async function* data(): AsyncGenerator<NamedBatch> {
    planned.announce();
    for await (const batch of planned.batches(fields)) {
      rows += batch.length;
      yield new NamedBatch(named, batch);
    }
  }
  return { data: data() as AsyncIterable<never>, written: () => rows };
}
