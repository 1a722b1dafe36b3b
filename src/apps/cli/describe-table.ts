// A table's metadata as text for people, and in the spec's JSON for programs.

import type { Table } from '../../api/table.js';
import type { PartitionSpec } from '../../spec/partition-spec.js';
import type { AnySchema } from '../../spec/schema.js';
import { sortFieldToString } from '../../spec/sort-order.js';
import { termToString } from '../../spec/terms.js';
import { typeToString } from '../../spec/types.js';
import { parseJson, stringifyJson } from '../../support/json.js';
import type { Context } from './context.js';
import { counted, formatAgo, formatBytes, formatTime } from './output/readable.js';
import { aligned } from './output/text-table.js';

/** Without the members that are `undefined`, as the spec's JSON leaves them out. */
export function asJson(value: object): object {
  return parseJson(stringifyJson(value)) as object;
}

export function schemaLines(schema: AnySchema): string[] {
  return aligned(
    schema.fields.map(({ id, name, type, required, doc, writeDefault }) => [
      name,
      typeToString(type),
      [
        required && 'not null',
        schema.identifierFieldIds.includes(id) && 'key',
        writeDefault !== undefined && `default ${stringifyJson(writeDefault)}`,
      ]
        .filter(Boolean)
        .join(', '),
      doc ?? '',
    ]),
  );
}

export function specLines(schema: AnySchema, spec: PartitionSpec): string[] {
  if (spec.fields.length === 0) return ['unpartitioned'];
  return aligned(spec.fields.map((field) => [field.name, termToString(schema, field)]));
}

export async function printProperties(context: Context, properties: Record<string, string>): Promise<void> {
  const entries = Object.entries(properties);
  const { output } = context.options;
  if (output === 'json' || output === 'jsonl') return context.printResult(properties, '');
  if (output !== 'text')
    return context.printRecords(
      entries.map(([key, value]) => ({ key, value })),
      ['key', 'value'],
    );
  return entries.length > 0 ? context.print(aligned(entries).join('\n')) : context.notice('No properties are set.');
}

export function describeTable(table: Table): string {
  const { metadata } = table;
  const [schema, snapshot] = [table.schema(), table.currentSnapshot()];
  const total = (key: string, format: (count: number) => string) =>
    snapshot?.summary[key] === undefined ? [] : [format(Number(snapshot.summary[key]))];
  const size = [
    ...total('total-records', (count) => counted(count, 'record')),
    ...total('total-data-files', (count) => counted(count, 'data file')),
    ...total('total-delete-files', (count) => counted(count, 'delete file')),
    ...total('total-files-size', formatBytes),
  ];
  const sections: [string, string[]][] = [
    ['Table', [table.name]],
    ['Format version', [String(metadata.formatVersion)]],
    ['Location', [table.location()]],
    ['Metadata location', [table.metadataLocation]],
    ['Table UUID', metadata.tableUuid ? [metadata.tableUuid] : []],
    ['Last updated', [`${formatTime(metadata.lastUpdatedMs)} (${formatAgo(metadata.lastUpdatedMs)})`]],
    ['Schema', schemaLines(schema)],
    ['Partitioning', specLines(schema, table.spec())],
    ['Sort order', table.sortOrder().fields.map((field) => sortFieldToString(schema, field))],
    ['Current snapshot', snapshot ? [`${snapshot.snapshotId}, of ${metadata.snapshots.length} retained`] : []],
    ['Size', size.length > 0 ? [size.join(', ')] : []],
    ['Refs', aligned([...metadata.refs].map(([name, ref]) => [name, ref.type, String(ref.snapshotId)]))],
    ['Properties', aligned(Object.entries(table.properties()))],
  ];
  const rows = sections.flatMap(([title, lines]) =>
    (lines.length > 0 ? lines : ['none']).map((line, i) => [i === 0 ? title : '', line]),
  );
  return aligned(rows).join('\n');
}
