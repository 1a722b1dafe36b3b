// A query is planned once, which pins its snapshots, and then run as often as its rows are asked for.
import type { Catalog } from '../../api/catalog.js';
import type { Batch } from '../../columns/vector/vector.js';
import type { NestedField } from '../../spec/types.js';
import { releaserOf } from './duckdb/release.js';
import { readableQuery, resultFields } from './duckdb/result-types.js';
import { Scratch } from './duckdb/scratch.js';
import { Session } from './duckdb/session.js';
import { type Compilation, compile, defineView, type Input } from './plan/compile.js';
import { Names, type Scope } from './plan/names.js';
import type { Bindings } from './syntax/parameters.js';
import type { Token } from './syntax/tokens.js';

export interface QueryContext extends Scope {
  readonly catalog: Catalog | undefined;
  readonly bindings: Bindings;
  readonly signal: AbortSignal | undefined;
  readonly onNotice: (message: string) => void;
}

export interface PlannedQuery {
  readonly inputs: readonly Input[];
  /** As DuckDB names them. */
  readonly fields: readonly NestedField[];
  /** `fields` may ask for other types than the query's own. */
  batches(fields?: readonly NestedField[]): AsyncGenerator<Batch>;
  /** As `BatchSource.announce`. */
  announce(): void;
}

export async function planQuery(tokens: readonly Token[], context: QueryContext): Promise<PlannedQuery> {
  const { catalog, bindings, signal, onNotice } = context;
  const session = await Session.open(signal);
  try {
    const work: Compilation = {
      session,
      names: new Names(catalog, signal),
      bindings,
      onNotice,
      inputs: [],
    };
    const sql = await compile(tokens, context, work);
    const { inputs } = work;
    const own = resultFields(await session.describe(sql, bindings));
    return {
      inputs,
      fields: own,
      batches: (fields = own) => run(readableQuery(sql, fields), fields, inputs, context),
      announce() {
        for (const { source } of inputs)
          if (source && source.demand.limit > 0) source.relation.announce?.(source.demand);
      },
    };
  } finally {
    session.close();
  }
}

async function* run(
  sql: string,
  fields: readonly NestedField[],
  inputs: readonly Input[],
  { bindings, signal }: QueryContext,
): AsyncGenerator<Batch> {
  const session = await Session.open(signal);
  const scratch = new Scratch();
  const release = releaserOf(session, scratch, signal);
  try {
    for (const { name, sql: fixed, source } of inputs)
      await defineView(
        session,
        name,
        source && source.demand.limit > 0 ? await source.relation.open(source.demand, scratch) : fixed,
      );
    yield* session.batches(sql, bindings, fields);
  } finally {
    await release();
  }
}
