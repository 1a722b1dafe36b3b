// The rows of an upsert or merge, held in memory as columns and indexed by key.
import { datumAt } from '../columns/datums.js';
import { evolveBatch } from '../columns/evolve.js';
import { KeyTable } from '../columns/key-table.js';
import { encodeKeys } from '../columns/keys.js';
import { columnById, emptyBatch } from '../columns/layout.js';
import { concatBatches } from '../columns/select.js';
import { sortedIndices } from '../columns/sort.js';
import { type Batch, nullCount, type Vector } from '../columns/vector.js';
import { allOf, anyOf, type Expression, FALSE, membership, type Predicate } from '../expressions/expression.js';
import { matchKeysOf } from '../scan/delete-loader.js';
import type { Datum } from '../spec/datum.js';
import type { AnySchema } from '../spec/schema.js';
import { isFloatingPoint, type NestedField } from '../spec/types.js';
import { CommitConflictError, InvalidDataError } from '../support/errors.js';
import { describeKey } from './key-columns.js';

/** With more keys than this, files are pruned by the keys' range instead of by each key. */
const MOST_LISTED_KEYS = 200_000;

export class MergeSource {
  readonly schema: AnySchema;
  readonly rows: Batch;
  readonly #key: readonly NestedField[];
  /** Keys are unique, so a key's id is its row. */
  readonly #index = new KeyTable();
  #filter: Expression | undefined;

  constructor(table: string, schema: AnySchema, key: readonly NestedField[], batches: readonly Batch[]) {
    this.schema = schema;
    this.rows = batches.length > 0 ? concatBatches(batches) : emptyBatch(schema.fields);
    this.#key = key;
    const ids = this.#index.add(matchKeysOf(this.rows, schema.fields, key));
    const second = ids.findIndex((id, row) => id !== row);
    if (second >= 0) {
      throw new InvalidDataError(
        `Rows ${ids[second]} and ${second} (counting from 0) for ${table} have the same key, ${describeKey(this.rows, schema.fields, key, second)}. Keep one row for each key.`,
      );
    }
  }

  /** The same rows under the schema that the table has now. */
  under(table: string, schema: AnySchema): MergeSource {
    if (schema === this.schema) return this;
    const key = this.#key.map(({ id }) => schema.findField(id));
    if (key.includes(undefined)) throw new CommitConflictError(`Another commit dropped a key column of ${table}.`);
    return new MergeSource(table, schema, key as NestedField[], [
      evolveBatch(this.rows, this.schema.fields, schema.fields),
    ]);
  }

  /** For each of a table's rows, the source row with its key, or -1. Null matches null. */
  match(rows: Batch): Int32Array {
    return this.#index.find(matchKeysOf(rows, this.schema.fields, this.#key));
  }

  /** Passes at least every row that has one of the keys. */
  filter(): Expression {
    this.#filter ??=
      this.rows.length === 0
        ? FALSE
        : allOf(this.#key.map((field) => among(field, columnById(this.rows, this.schema.fields, field.id))));
    return this.#filter;
  }
}

function among({ id: fieldId, type }: NestedField, vector: Vector): Expression {
  const test = (op: Predicate['op'], values: Datum[] = []): Expression => ({ op, fieldId, type, values });
  const order = sortedIndices(encodeKeys([{ vector, type }]));
  const nulls = nullCount(vector);
  let end = order.length;
  while (isFloatingPoint(type) && end > nulls && Number.isNaN(datumAt(vector, type, order[end - 1]))) end--;
  const datumOf = (row: number) => datumAt(vector, type, row) as Datum;
  const values =
    end - nulls <= MOST_LISTED_KEYS
      ? membership('in', { fieldId, type }, Array.from(order.subarray(nulls, end), datumOf))
      : allOf([test('gt-eq', [datumOf(order[nulls])]), test('lt-eq', [datumOf(order[end - 1])])]);
  return anyOf([values, nulls > 0 ? test('is-null') : FALSE, end < order.length ? test('is-nan') : FALSE]);
}
