// The values in history clauses. DuckDB works them out, so they are written as anywhere else in a query.
import { toRows } from '../../../columns/convert/to-values.js';
import type { IcebergType } from '../../../spec/types.js';
import { collect } from '../../../support/concurrency.js';
import { readableQuery, resultFields } from '../duckdb/result-types.js';
import type { Session } from '../duckdb/session.js';
import type { Bindings } from '../syntax/parameters.js';

async function typeOf(session: Session, expression: string, bindings: Bindings): Promise<IcebergType> {
  return resultFields(await session.describe(`SELECT (${expression}\n)`, bindings))[0].type;
}

/** A whole number comes back as a `bigint`, and a date as a `Date`. */
export async function evaluate(session: Session, expression: string, bindings: Bindings): Promise<unknown> {
  const type = await typeOf(session, expression, bindings);
  const kind = type.kind === 'int' ? 'long' : type.kind === 'date' ? 'timestamptz' : undefined;
  const fields = [{ id: 1, name: 'value', required: false, type: kind ? ({ kind } as const) : type }];
  const [batch] = await collect(session.batches(readableQuery(`SELECT (${expression}\n)`, fields), bindings, fields));
  return (toRows(batch, fields)[0] as { value: unknown }).value;
}

/** As in Spark, a number counts seconds. */
export async function evaluateTime(session: Session, expression: string, bindings: Bindings): Promise<unknown> {
  const isNumber = ['int', 'long', 'decimal', 'float', 'double'].includes(
    (await typeOf(session, expression, bindings)).kind,
  );
  return evaluate(
    session,
    isNumber ? `to_timestamp(${expression}\n)` : `CAST((${expression}\n) AS TIMESTAMPTZ)`,
    bindings,
  );
}
