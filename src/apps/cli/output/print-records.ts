// Plain objects that have no schema, such as reports and listings, in every output format.

import type { BatchSource } from '../../../api/internals.js';
import { valueToJson } from '../../../columns/convert/row-json.js';
import { locatorOfRows } from '../../../columns/convert/row-locator.js';
import { formatTime } from './readable.js';
import type { Screen } from './screen.js';

export type RecordRow = Readonly<Record<string, unknown>>;

const isNumber = (value: unknown) => typeof value === 'number' || typeof value === 'bigint';
const isInteger = (value: unknown) => typeof value === 'bigint' || Number.isSafeInteger(value);

function textOf(value: unknown): string | null {
  if (value === null || value === undefined) return null;
  if (value instanceof Date) return formatTime(value);
  return typeof value === 'object' ? valueToJson(value) : String(value);
}

export async function printRecords(
  screen: Screen,
  records: readonly RecordRow[],
  names: readonly string[] = [...new Set(records.flatMap(Object.keys))],
): Promise<void> {
  const { output } = screen.options;
  if (output === 'json' || output === 'jsonl') {
    const lines = records.map((record) => valueToJson(record));
    if (output === 'json') return screen.print(lines.length > 0 ? `[\n${lines.join(',\n')}\n]` : '[]');
    return lines.length > 0 ? screen.print(lines.join('\n')) : undefined;
  }
  if (names.length === 0) return output === 'text' ? screen.notice('There are none.') : undefined;
  const present = names.map((name) => records.map((record) => record[name]).filter((value) => value != null));
  if (output !== 'text') {
    screen.clearProgress();
    return (await import('./print-rows.js')).printRows(screen, await asSource(records, names, present));
  }
  const columns = names.map((name, i) => ({ name, isNumber: present[i].length > 0 && present[i].every(isNumber) }));
  const rows = records.map((record) => names.map((name) => textOf(record[name])));
  await (await import('./print-text.js')).printTable(screen, columns, [rows]);
}

/** A column whose values share no primitive type is JSON text. */
async function asSource(
  records: readonly RecordRow[],
  names: readonly string[],
  present: readonly unknown[][],
): Promise<BatchSource> {
  const { schema, t } = await import('../../../spec/schema-builder.js');
  const { fromValues } = await import('../../../columns/convert/from-values.js');
  const typeOf = (values: unknown[]) => {
    if (values.length === 0) return t.string();
    if (values.every(isInteger)) return t.long();
    if (values.every((value) => typeof value === 'number')) return t.double();
    if (values.every((value) => typeof value === 'boolean')) return t.boolean();
    return values.every((value) => value instanceof Date) ? t.timestamptz() : t.string();
  };
  const fields = names.map((name, i) => ({
    ...schema({ column: typeOf(present[i]).optional() }).fields[0],
    id: i + 1,
    name,
  }));
  const columns = fields.map((field) => {
    const values = records.map((record) => record[field.name]);
    return fromValues(field.type.kind === 'string' ? values.map(textOf) : values, field, locatorOfRows('output'));
  });
  return {
    fields,
    async *batches() {
      if (records.length > 0) yield { columns, length: records.length };
    },
  };
}
