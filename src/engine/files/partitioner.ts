import { KeyTable } from '../../columns/compute/key-table.js';
import { encodeKeys, equalityKeys, type KeyColumn } from '../../columns/compute/keys.js';
import { transformVector } from '../../columns/compute/transform-vector.js';
import { datumAt } from '../../columns/vector/datums.js';
import { columnById, nullVector } from '../../columns/vector/layout.js';
import type { Batch, BytesVector } from '../../columns/vector/vector.js';
import { type Datum, fitsType } from '../../spec/datum.js';
import { wrapAround } from '../../spec/partition-limits.js';
import type { PartitionField, PartitionSpec, PartitionTuple } from '../../spec/partition-spec.js';
import type { AnySchema } from '../../spec/schema.js';
import type { SortOrder } from '../../spec/sort-order.js';
import type { Term } from '../../spec/terms.js';
import { exactResultType, resultType } from '../../spec/transforms.js';
import type { NestedField } from '../../spec/types.js';
import type { TableState } from '../metadata/model.js';
import { checkAlreadyHeld, type Overflow, refuseOverflow } from './partition-overflow.js';

function termColumn({ sourceId, transform }: Term, batch: Batch, schema: AnySchema): KeyColumn {
  // The source of a void field may have been dropped.
  if (transform.kind === 'void')
    return { vector: nullVector({ kind: 'unknown' }, batch.length), type: { kind: 'unknown' } };
  const { type } = schema.findField(sourceId) as NestedField;
  return {
    vector: transformVector(transform, type, columnById(batch, schema.fields, sourceId)),
    type: exactResultType(transform, type),
  };
}

export function sortKeysOf(order: Pick<SortOrder, 'fields'>, batch: Batch, schema: AnySchema): BytesVector {
  const columns = order.fields.map((field) => ({
    ...termColumn(field, batch, schema),
    descending: field.direction === 'desc',
    nullsLast: field.nullOrder === 'nulls-last',
  }));
  return encodeKeys(columns, 'same');
}

/** Numbers the partitions of rows, from 0, as it meets them. */
export class Partitioner {
  readonly partitions: PartitionTuple[] = [];
  readonly #spec: PartitionSpec;
  readonly #schema: AnySchema;
  readonly #keys = new KeyTable();

  constructor(spec: PartitionSpec, schema: AnySchema) {
    this.#spec = spec;
    this.#schema = schema;
    if (spec.fields.length === 0) this.partitions.push([]);
  }

  /** Refuses a row whose partition value lies outside its type. */
  assign(batch: Batch): Int32Array {
    return this.#number(batch, refuseOverflow);
  }

  /** For rows that a table holds. A value outside its type wraps around, as it did when they were stored. */
  assignStored(batch: Batch): Int32Array {
    return this.#number(batch, () => {});
  }

  /** For rows that may be new or rewritten: a value outside its type is refused unless the table has rows of it. */
  async assignFor(table: TableState, batch: Batch): Promise<Int32Array> {
    const overflows: Overflow[] = [];
    const ids = this.#number(batch, (overflow) => overflows.push(overflow));
    for (const overflow of overflows) await checkAlreadyHeld(table, overflow);
    return ids;
  }

  #number(batch: Batch, onOverflow: (overflow: Overflow) => void): Int32Array {
    const { fields } = this.#spec;
    if (fields.length === 0) return new Int32Array(batch.length);
    const columns = fields.map((field) => termColumn(field, batch, this.#schema));
    const ids = this.#keys.addRepeated(equalityKeys(columns, 'same'));
    for (let row = 0; this.partitions.length < this.#keys.size; row++) {
      if (ids[row] !== this.partitions.length) continue;
      this.partitions.push(
        columns.map(({ vector, type }, index) => this.#stored(fields[index], datumAt(vector, type, row), onOverflow)),
      );
    }
    return ids;
  }

  /** A transform's exact result, as a value of the partition field's type. */
  #stored(field: PartitionField, exact: Datum | null, onOverflow: (overflow: Overflow) => void): Datum | null {
    if (exact instanceof Uint8Array) return exact.slice();
    if (typeof exact !== 'bigint' || field.transform.kind === 'identity') return exact;
    const source = this.#schema.findField(field.sourceId) as NestedField;
    const type = resultType(field.transform, source.type);
    if (!fitsType(type, exact)) onOverflow({ field, schema: this.#schema, exact });
    return wrapAround(type, exact);
  }
}
