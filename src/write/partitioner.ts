import { datumAt } from '../columns/datums.js';
import { KeyTable } from '../columns/key-table.js';
import { encodeKeys, equalityKeys, type KeyColumn } from '../columns/keys.js';
import { columnById, nullVector } from '../columns/layout.js';
import { transformVector } from '../columns/transform-vector.js';
import type { Batch, BytesVector } from '../columns/vector.js';
import type { PartitionSpec, PartitionTuple } from '../spec/partition-spec.js';
import type { AnySchema } from '../spec/schema.js';
import type { SortOrder } from '../spec/sort-order.js';
import type { Term } from '../spec/terms.js';
import { resultType } from '../spec/transforms.js';
import type { NestedField } from '../spec/types.js';

function termColumn({ sourceId, transform }: Term, batch: Batch, schema: AnySchema): KeyColumn {
  // The source of a void field may have been dropped.
  if (transform.kind === 'void')
    return { vector: nullVector({ kind: 'unknown' }, batch.length), type: { kind: 'unknown' } };
  const { type } = schema.findField(sourceId) as NestedField;
  return {
    vector: transformVector(transform, type, columnById(batch, schema.fields, sourceId)),
    type: resultType(transform, type),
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

  assign(batch: Batch): Int32Array {
    if (this.#spec.fields.length === 0) return new Int32Array(batch.length);
    const columns = this.#spec.fields.map((field) => termColumn(field, batch, this.#schema));
    const ids = this.#keys.add(equalityKeys(columns, 'same'));
    for (let row = 0; this.partitions.length < this.#keys.size; row++) {
      if (ids[row] !== this.partitions.length) continue;
      const datums = columns.map((column) => datumAt(column.vector, column.type, row));
      this.partitions.push(datums.map((datum) => (datum instanceof Uint8Array ? datum.slice() : datum)));
    }
    return ids;
  }
}
