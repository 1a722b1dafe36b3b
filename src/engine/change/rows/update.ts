import { toRows } from '../../../columns/convert/to-values.js';
import { repeat } from '../../../columns/vector/datums.js';
import { indicesBy } from '../../../columns/vector/select.js';
import type { Batch } from '../../../columns/vector/vector.js';
import { requirePath, type Schema, type UntypedRow } from '../../../spec/schema.js';
import { ValidationError } from '../../../support/errors.js';
import { bindFilter } from '../../expressions/bind.js';
import { batchOfChanged, checkChanges, updatesOf, withChanges } from './changed-rows.js';
import type { RowChange } from './row-change.js';

export function updateChange(table: string, filter: unknown, changes: unknown): RowChange {
  return {
    kind: 'update',
    matcher(schema) {
      const changed =
        typeof changes === 'function'
          ? byFunction(table, schema, changes as never)
          : byValues(table, schema, checkChanges(changes));
      return {
        filter: bindFilter(filter, schema, { guarding: 'update' }),
        judge: (rows) => ({
          updated: updatesOf(
            rows,
            indicesBy(rows.length, (i) => i),
            changed(rows),
            schema.fields,
          ),
        }),
      };
    },
  };
}

function byFunction(table: string, { fields }: Schema, change: (row: UntypedRow) => unknown): (rows: Batch) => Batch {
  // The function gets a copy, so that only what it returns counts.
  return (rows) =>
    batchOfChanged(
      toRows(rows, fields).map((row) => withChanges(row, checkChanges(change({ ...row })), fields)),
      fields,
      table,
    );
}

function byValues(table: string, schema: Schema, changes: UntypedRow): (rows: Batch) => Batch {
  const fields = Object.keys(changes).map((name) => requirePath(schema, [name])[0]);
  if (fields.length === 0) throw new ValidationError('The changes of update name no column.');
  // What a struct becomes depends on what it was.
  if (fields.some(({ name, type }) => type.kind === 'struct' && changes[name] !== null))
    return byFunction(table, schema, () => changes);
  const { columns: values } = batchOfChanged([changes], fields, table);
  return ({ length, columns }) => ({
    length,
    columns: schema.fields.map((field, index) =>
      fields.includes(field) ? repeat(values[fields.indexOf(field)], length) : columns[index],
    ),
  });
}
