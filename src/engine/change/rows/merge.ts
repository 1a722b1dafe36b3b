import { MEMORY } from '#platform';
import { checkRequired, deleteOmitted, withOmittedKept } from '../../../columns/convert/omissions.js';
import { locatorOfRows } from '../../../columns/convert/row-locator.js';
import { toRows } from '../../../columns/convert/to-values.js';
import { concatBatches, indicesBy, indicesOf, takeBatch } from '../../../columns/vector/select.js';
import { type Batch, byteSize } from '../../../columns/vector/vector.js';
import type { AnySchema, UntypedRow } from '../../../spec/schema.js';
import { MERGE_KEY } from '../../../spec/snapshot.js';
import { currentSchema } from '../../../spec/table-metadata.js';
import type { NestedField } from '../../../spec/types.js';
import { ValidationError } from '../../../support/errors.js';
import { describeValue } from '../../../support/options.js';
import { TRUE } from '../../expressions/expression.js';
import type { TableState } from '../../metadata/model.js';
import type { WriteOptions } from '../write-options.js';
import { batchOfChanged, checkChanges, rowsAt, updatesOf, withChanges } from './changed-rows.js';
import { keyColumns } from './key-columns.js';
import { MergeSource, type Part, partsOf } from './merge-source.js';
import type { RowChange, Verdict } from './row-change.js';
import type { Join } from './sorted-merge.js';
import type { SortedSource } from './sorted-source.js';

export interface UpsertOptions<Row = UntypedRow> extends WriteOptions {
  /** The default is the table's identifier fields. */
  readonly key?: KeyOption<Row>;
}

type ColumnName<Row> = (keyof Row & string) | `${string}.${string}`;
export type KeyOption<Row> = ColumnName<Row> | readonly ColumnName<Row>[];

/** Functions may run again after a conflict, so they should have no side effects. */
export interface MergeOptions<Row = UntypedRow, Input = Row> extends UpsertOptions<Row> {
  /** For a row whose key is in the data. `update`, the default, sets the columns that the data gives; a function may return changes instead. */
  readonly whenMatched?:
    | 'update'
    | 'delete'
    | 'ignore'
    | ((target: Row, source: Row) => 'update' | 'delete' | 'ignore' | Partial<Input>);
  /** For a row of the data whose key is not in the table. The default is `insert`. */
  readonly whenNotMatched?: 'insert' | 'ignore' | ((source: Row) => 'insert' | 'ignore');
  /** For a row whose key is not in the data. The default is `ignore`. */
  readonly whenNotMatchedBySource?: 'delete' | 'ignore' | ((target: Row) => 'delete' | 'ignore' | Partial<Input>);
}

const ACTIONS = {
  whenMatched: ['update', 'delete', 'ignore'],
  whenNotMatched: ['insert', 'ignore'],
  whenNotMatchedBySource: ['ignore', 'delete'],
};

const INSERTED_AT_ONCE = 2 ** 16;

type Clause = keyof typeof ACTIONS;
type Rule = string | ((...rows: UntypedRow[]) => unknown);

function checkAction(clause: Clause, action: unknown): string {
  if (ACTIONS[clause].includes(action as string)) return action as string;
  throw new ValidationError(
    `${clause} gave ${describeValue(action)}. It takes ${ACTIONS[clause].map((each) => `'${each}'`).join(', ')} or a function.`,
  );
}

export async function mergeChange(
  table: TableState,
  data: unknown,
  options: MergeOptions,
  call: string,
): Promise<RowChange> {
  const schema = currentSchema(table.metadata);
  const key = keyColumns(schema, options.key, call);
  const ruleOf = (clause: Clause): Rule => {
    const rule = options[clause] ?? ACTIONS[clause][0];
    return typeof rule === 'function' ? (rule as Rule) : checkAction(clause, rule);
  };
  const rules = {
    whenMatched: ruleOf('whenMatched'),
    whenNotMatched: ruleOf('whenNotMatched'),
    whenNotMatchedBySource: ruleOf('whenNotMatchedBySource'),
  };
  const { signal } = options;
  const change = { kind: 'merge', summary: { [MERGE_KEY]: key.map(({ id }) => id).join() } } as const;
  const isFiltered = rules.whenNotMatchedBySource === 'ignore';
  const joinOf = (source: MergeSource) => hashJoin(table.name, source, rules);
  const taken = await takeSource(table.name, schema, key, data, signal);
  if (taken instanceof MergeSource) {
    let source = taken;
    return {
      ...change,
      matcher(current) {
        source = source.under(table.name, current);
        return { filter: isFiltered ? source.filter() : TRUE, ...joinOf(source) };
      },
    };
  }
  const { sortedMerge } = await import('./sorted-merge.js');
  return {
    ...change,
    matcher: (current) => ({
      filter:
        isFiltered && key.every(({ id, type }) => current.findField(id)?.type.kind === type.kind)
          ? taken.filter()
          : TRUE,
      scope: () => 'some',
      search: (state, tasks) => ({
        pieces: sortedMerge(state, tasks, taken, joinOf, signal),
        taskOf: (file) => tasks[file],
      }),
    }),
    release: () => taken.close(),
  };
}

/** In memory, for as long as it fits. */
async function takeSource(
  table: string,
  schema: AnySchema,
  key: readonly NestedField[],
  data: unknown,
  signal: AbortSignal | undefined,
): Promise<MergeSource | SortedSource> {
  const held: Part[] = [];
  let bytes = 0;
  let sorted: SortedSource | undefined;
  try {
    for await (const part of partsOf(table, schema, key, data, signal)) {
      held.push(part);
      bytes += byteSize(part.batch);
      if (bytes <= MEMORY.mergeSource) continue;
      sorted ??= new (await import('./sorted-source.js')).SortedSource(table, schema, key);
      while (held.length > 0) await sorted.add(held.shift() as Part);
    }
    await sorted?.sort(signal);
    return sorted ?? new MergeSource(table, schema, key, held);
  } catch (error) {
    await sorted?.close();
    throw error;
  }
}

function hashJoin(table: string, source: MergeSource, rules: Record<Clause, Rule>): Join {
  const { fields } = source.schema;
  const isMatched = new Uint8Array(source.rows.length);

  /** Without the columns that they leave out. */
  function sourceObjects(indices: Int32Array): UntypedRow[] {
    const objects = toRows(takeBatch(source.rows, indices), fields);
    deleteOmitted(objects, fields, source.omittedAt(indices));
    return objects;
  }

  /** `batch` is what the source rows at `indices` are to be stored as. */
  function checked(batch: Batch, indices: Int32Array): Batch {
    checkRequired(batch, fields, { ...locatorOfRows(table), rowOf: (slot) => source.numberOf(indices[slot]) });
    return batch;
  }

  function judge(rows: Batch): Verdict {
    const matches = source.match(rows);
    const hasMatch = new Uint8Array(rows.length);
    for (let row = 0; row < rows.length; row++) hasMatch[row] = ~matches[row] >>> 31;
    const [deleted, replaced, edited]: number[][] = [[], [], []];
    const edits: UntypedRow[] = [];
    for (const clause of ['whenMatched', 'whenNotMatchedBySource'] as const) {
      const rule = rules[clause];
      if (clause === 'whenNotMatchedBySource' && rule === 'ignore') continue;
      const chosen = indicesOf(hasMatch, clause === 'whenMatched' ? 1 : 0);
      const targets = typeof rule === 'function' ? toRows(takeBatch(rows, chosen), fields) : [];
      const sources =
        typeof rule === 'function' && clause === 'whenMatched' ? sourceObjects(chosen.map((row) => matches[row])) : [];
      chosen.forEach((row, i) => {
        if (matches[row] >= 0) isMatched[matches[row]] = 1;
        const action = typeof rule === 'function' ? rule({ ...targets[i] }, sources[i]) : rule;
        if (typeof action !== 'string') {
          edited.push(row);
          edits.push(withChanges(targets[i], checkChanges(action), fields));
        } else if (checkAction(clause, action) !== 'ignore') (action === 'delete' ? deleted : replaced).push(row);
      });
    }
    const from = indicesBy(replaced.length, (i) => matches[replaced[i]]);
    const old = rowsAt(rows, Int32Array.from(replaced));
    const replacements = checked(
      withOmittedKept(takeBatch(source.rows, from), old, fields, source.omittedAt(from)),
      from,
    );
    const after = edits.length > 0 ? concatBatches([replacements, batchOfChanged(edits, fields, table)]) : replacements;
    return {
      deleted: Int32Array.from(deleted),
      updated: updatesOf(rows, Int32Array.from([...replaced, ...edited]), after, fields),
    };
  }

  function* inserts(): Generator<Batch> {
    const rule = rules.whenNotMatched;
    if (rule === 'ignore') return;
    const unmatched = indicesOf(isMatched, 0);
    for (let start = 0; start < unmatched.length; start += INSERTED_AT_ONCE) {
      let indices = unmatched.subarray(start, start + INSERTED_AT_ONCE);
      if (typeof rule === 'function') {
        const objects = toRows(takeBatch(source.rows, indices), fields);
        indices = indices.filter((_, i) => checkAction('whenNotMatched', rule(objects[i])) === 'insert');
      }
      yield checked(rowsAt(source.rows, indices), indices);
    }
  }

  return { judge, inserts };
}
