// The columns that a file's rows have without storing them.

import { indicesIn, type Runs } from '../../columns/compute/compact.js';
import { evolveBatch } from '../../columns/convert/evolve.js';
import { constantVector, countingVector, longVector } from '../../columns/vector/datums.js';
import { nullVector } from '../../columns/vector/layout.js';
import {
  type Batch,
  type FixedVector,
  fixedVector,
  int64s,
  isValid,
  structVector,
  type Vector,
} from '../../columns/vector/vector.js';
import type { Datum } from '../../spec/datum.js';
import {
  DELETED,
  FILE,
  LAST_UPDATED_SEQUENCE_NUMBER,
  PARTITION_ID,
  POS,
  ROW_ID,
  SPEC_ID,
} from '../../spec/metadata-columns.js';
import { specById, type TableMetadata } from '../../spec/table-metadata.js';
import { childFields, type NestedField } from '../../spec/types.js';
import { UnsupportedFeatureError } from '../../support/errors.js';
import type { ManifestEntry } from '../metadata/model.js';
import type { Piece } from './piece.js';

/** Rows `start` to `end` of a piece, as `wanted` describes them, or only their `runs`. */
export async function readColumns(
  metadata: TableMetadata,
  entry: ManifestEntry,
  piece: Piece,
  wanted: readonly NestedField[],
  start = 0,
  end: number = piece.rows,
  runs?: Runs,
): Promise<Batch> {
  const { batch, fields } = await piece.read(wanted, start, end, runs);
  const positions = (): FixedVector => {
    const first = piece.position + start;
    const rows = runs && indicesIn(runs);
    return rows ? longVector(rows.length, (i) => first + rows[i]) : countingVector(batch.length, first);
  };
  const { length, columns } = evolveBatch(batch, fields, wanted, (field, rows) =>
    unstoredColumn(metadata, entry, field, positions, rows),
  );
  return { length, columns: columns.map((column, index) => withLineage(column, wanted[index], entry, positions)) };
}

function unstoredColumn(
  metadata: TableMetadata,
  { file }: ManifestEntry,
  field: NestedField,
  positions: () => FixedVector,
  length: number,
): Vector | undefined {
  const spec = specById(metadata, file.specId);
  // Partition values are of the current type, which may be wider than that of the schema being read.
  const constant = ({ type }: NestedField, value: Datum | null | undefined) =>
    constantVector(type, type.kind === 'int' && typeof value === 'bigint' ? Number(value) : (value ?? null), length);
  switch (field.id) {
    case FILE.id:
      return constant(field, file.filePath);
    case POS.id:
      return positions();
    case SPEC_ID.id:
      return constant(field, file.specId);
    case DELETED.id:
      return constant(field, false);
    case PARTITION_ID: {
      const partitionValue = (child: NestedField) =>
        file.partition[spec.fields.findIndex(({ fieldId }) => fieldId === -child.id)];
      const children = childFields(field.type).map((child) => constant(child, partitionValue(child)));
      return children.length > 0 ? structVector(length, children) : nullVector(field.type, length);
    }
    default: {
      const index = spec.fields.findIndex(
        ({ sourceId, transform }) => sourceId === field.id && transform.kind === 'identity',
      );
      return index < 0 ? undefined : constant(field, file.partition[index]);
    }
  }
}

/** A row's lineage is stored only where it differs from what its file gives it. */
function withLineage(
  column: Vector,
  { id }: NestedField,
  { file, sequenceNumber }: ManifestEntry,
  positions: () => FixedVector,
): Vector {
  const isLineage = id === ROW_ID.id || id === LAST_UPDATED_SEQUENCE_NUMBER.id;
  if (!isLineage || file.firstRowId === undefined || column.validity === null) return column;
  if (id !== ROW_ID.id && Number.isNaN(sequenceNumber)) {
    throw new UnsupportedFeatureError(
      "the catalog's scan plan has no sequence numbers. Leave out _last_updated_sequence_number",
    );
  }
  const [firstRowId, rows] = [file.firstRowId, id === ROW_ID.id ? int64s(positions()) : undefined];
  const inherited = (i: number) => (rows ? firstRowId + rows[i] : BigInt(sequenceNumber));
  return fixedVector(
    8,
    column.length,
    int64s(column as FixedVector).map((stored, i) => (isValid(column.validity, i) ? stored : inherited(i))),
  );
}
