import type { Catalog } from '../../api/catalog.js';
import { type BatchSource, sourceOf } from '../../api/internals.js';
import { RowReader } from '../../api/row-reader.js';
import { Table } from '../../api/table.js';
import { type Identifier, toNamespace } from '../../catalog/identifiers.js';
import { Schema, type UntypedRow } from '../../spec/schema.js';
import type { TimestampStyle } from '../../spec/values.js';
import { ValidationError } from '../../support/errors.js';
import { checkChoice, checkOptions, describeValue } from '../../support/options.js';
import { withRealNames } from './duckdb/result-types.js';
import { planQuery, type QueryContext } from './query.js';
import { explain, show } from './reports.js';
import { nameParameters, type SqlParameters } from './syntax/parameters.js';
import { parseStatement, type Statement } from './syntax/statement.js';
import { folded, tokenize } from './syntax/tokens.js';
import { createTable, insert, requireCatalog } from './writes.js';

export interface SqlOptions {
  /** Where `namespace.table` is looked up. */
  readonly catalog?: Catalog;
  readonly params?: SqlParameters;
  /** Tables, scans and other results, under the names that the query uses. They come before the catalog's. */
  readonly tables?: Readonly<Record<string, Pick<Table, 'metadata' | 'metadataLocation'> | RowReader<unknown>>>;
  /** For the names that have none. */
  readonly namespace?: Identifier;
  readonly timestamps?: TimestampStyle;
  readonly signal?: AbortSignal;
  /** Told when a view's SQL is of another dialect. The default is a process warning. */
  readonly onNotice?: (message: string) => void;
}

/** Like a scan, it has pinned its snapshots, reads nothing until asked, and can be read more than once. */
export class SqlResult<Row = UntypedRow> extends RowReader<Row> {
  /** Its columns, all optional. `createTable` accepts it. */
  schema(): Schema {
    return new Schema(sourceOf(this).fields);
  }
}

/**
 * Plans a query, or carries out a statement that writes. `Row` is the caller's word for the result's columns.
 *
 * @example
 * const then = await sql('SELECT * FROM kiosko.dim_product VERSION AS OF ?', { catalog, params: [snapshotId] });
 * console.log(await then.toArray());
 */
export async function sql<Row = UntypedRow>(text: string, options: SqlOptions = {}): Promise<SqlResult<Row>> {
  checkOptions('sql', options, ['catalog', 'params', 'tables', 'namespace', 'timestamps', 'signal', 'onNotice']);
  checkChoice('timestamps', options.timestamps, ['date', 'string', 'bigint']);
  if (typeof text !== 'string')
    throw new ValidationError(`The SQL is ${describeValue(text)}. Write sql('SELECT ...', { catalog }).`);
  const {
    catalog,
    timestamps,
    signal,
    onNotice = (message) => process.emitWarning(message, 'IcebergWarning'),
  } = options;
  const tables = new Map<string, unknown>();
  for (const [name, given] of Object.entries(options.tables ?? {})) {
    if (!(given instanceof Table || given instanceof RowReader))
      throw new ValidationError(`tables.${name} is ${describeValue(given)}. Give a table, a scan or a query's result.`);
    if (tables.has(folded(name)))
      throw new ValidationError(`tables has ${name} twice, as SQL ignores case. Rename one.`);
    tables.set(folded(name), given);
  }
  const namespace = options.namespace === undefined ? [] : toNamespace(options.namespace);
  const { tokens, bindings } = nameParameters(tokenize(text), options.params);
  const source = await execute(parseStatement(tokens), { catalog, tables, namespace, bindings, signal, onNotice });
  return new SqlResult({ ...source, timestamps, signal });
}

async function execute(statement: Statement, context: QueryContext): Promise<BatchSource> {
  switch (statement.kind) {
    case 'show': {
      const isGiven = statement.namespace.length > 0 || statement.listing === 'namespaces';
      return show(requireCatalog(context), statement.listing, isGiven ? statement.namespace : context.namespace);
    }
    case 'insert':
      return insert(statement, context);
    case 'create':
      return createTable(statement, context);
    case 'explain':
      return explain(await planQuery(statement.query, context));
    case 'query': {
      const planned = await planQuery(statement.query, context);
      return {
        fields: withRealNames(planned.fields),
        batches: () => planned.batches(),
        announce: planned.announce,
      };
    }
  }
}
