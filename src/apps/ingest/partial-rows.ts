// An upsert's rows may leave out required columns, as long as each has a row in the table to take them from.

import type { BatchSource } from '../../api/internals.js';
import { KeyTable } from '../../columns/compute/key-table.js';
import { encodeKeys } from '../../columns/compute/keys.js';
import { conformBatch, NamedBatch } from '../../columns/convert/conform.js';
import { type Omission, omissionsOfColumns, relaxed } from '../../columns/convert/omissions.js';
import { locatorOfRows, NULL_IN_REQUIRED, type RowLocator, refuseAt } from '../../columns/convert/row-locator.js';
import { bothValid } from '../../columns/vector/layout.js';
import { take } from '../../columns/vector/select.js';
import { type Batch, isValid, type StructVector, type Vector } from '../../columns/vector/vector.js';
import type { NestedField } from '../../spec/types.js';
import { InvalidDataError, located } from '../../support/errors.js';
import { atRows, describePosition, type PlacedBatch, type RowOrigin } from './file-reader.js';

/** A row that could not be inserted, for want of this column. */
interface Gap extends Pick<RowOrigin, 'file' | 'unit'> {
  readonly line: number;
  readonly column: string;
}

interface FieldVector {
  readonly path: readonly string[];
  readonly required: boolean;
  readonly vector: Vector;
  /** The rows in which the struct above it is not null. */
  readonly present: Uint8Array | null;
}

export class PartialRows {
  /** The table's columns, with none required. */
  readonly fields: readonly NestedField[];
  readonly #strictFields: readonly NestedField[];
  readonly #keyFields: readonly NestedField[];
  readonly #gapKeys = new KeyTable();
  /** By the id of the row's key. */
  readonly #gaps: Gap[] = [];

  constructor(fields: readonly NestedField[], key: readonly string[]) {
    this.fields = relaxed(fields, new Set());
    this.#strictFields = fields;
    this.#keyFields = this.fields.filter(({ name }) => key.includes(name));
  }

  /** A file's rows in all the columns, with what each leaves out. */
  conform({ rows, origin }: PlacedBatch): NamedBatch {
    const omitted = [...rows.omitted, ...omissionsOfColumns(rows.fields, this.fields, rows.batch.length)];
    return atRows(origin, (locator) => {
      const batch = conformBatch(rows, this.fields, locator);
      this.#remember(this.#findGaps(batch, omitted, locator), batch, origin);
      return new NamedBatch(this.fields, batch, omitted);
    });
  }

  /** The upsert refuses such a row too, but cannot name its line, and takes no part in a dry run. */
  async refuseIncompleteInserts(readColumns: (names: string[]) => BatchSource | undefined): Promise<void> {
    if (this.#gaps.length === 0) return;
    const isMatched = new Uint8Array(this.#gaps.length);
    const stored = readColumns(this.#keyFields.map(({ name }) => name));
    for await (const batch of stored?.batches() ?? []) {
      const { columns } = conformBatch(new NamedBatch(stored?.fields ?? [], batch), this.#keyFields, locatorOfRows(''));
      for (const id of this.#gapKeys.find(this.#encode(columns))) if (id >= 0) isMatched[id] = 1;
    }
    if (!isMatched.includes(0)) return;
    const { file, unit, line, column } = this.#gaps[isMatched.indexOf(0)];
    const message = `${describePosition(file, line, column, unit)}: the row is new, but leaves out this required column. Give it a value, or make the column optional.`;
    throw located(new InvalidDataError(message), { file, line, column });
  }

  /** By row, a required column that it leaves out. A null that was given is refused here, and so is a missing key. */
  #findGaps(batch: Batch, omitted: readonly Omission[], locator: RowLocator): Map<number, string> {
    const gaps = new Map<number, string>();
    for (const { path, required, vector, present } of flatten(this.#strictFields, batch.columns, [], null)) {
      const isKey = path.length === 1 && this.#keyFields.some(({ name }) => name === path[0]);
      if (!vector.validity || !(required || isKey)) continue;
      const leftOut = omitted.find((each) => JSON.stringify(each.path) === JSON.stringify(path))?.rows;
      const at = { ...locator, column: path.join('.') };
      for (let row = 0; row < batch.length; row++) {
        if (isValid(vector.validity, row) || !isValid(present, row)) continue;
        if (leftOut?.[row] && isKey) refuseAt(at, row, 'the row leaves out its key. Add the column');
        if (leftOut?.[row]) gaps.set(row, at.column);
        else if (required) refuseAt(at, row, NULL_IN_REQUIRED);
      }
    }
    return gaps;
  }

  #remember(gaps: ReadonlyMap<number, string>, batch: Batch, { file, unit, lineOf }: RowOrigin): void {
    if (gaps.size === 0 || this.#keyFields.length === 0) return;
    const rows = Int32Array.from(gaps.keys()).sort();
    const keys = this.#keyFields.map((field) => take(batch.columns[this.fields.indexOf(field)], rows));
    for (const [index, id] of this.#gapKeys.add(this.#encode(keys)).entries()) {
      this.#gaps[id] = { file, unit, line: lineOf(rows[index]), column: gaps.get(rows[index]) as string };
    }
  }

  #encode(keys: readonly Vector[]) {
    return encodeKeys(keys.map((vector, index) => ({ vector, type: this.#keyFields[index].type })));
  }
}

function flatten(
  fields: readonly NestedField[],
  vectors: readonly Vector[],
  parent: readonly string[],
  present: Uint8Array | null,
): FieldVector[] {
  return fields.flatMap(({ name, required, type }, index) => {
    const vector = vectors[index];
    const own = { path: [...parent, name], required, vector, present };
    if (type.kind !== 'struct') return [own];
    const inside = bothValid(vector.validity, present, vector.length);
    return [own, ...flatten(type.fields, (vector as StructVector).children, own.path, inside)];
  });
}
