import { type Command, Option } from 'commander';
import { typeToString } from '../../../spec/types.js';
import { messageOf } from '../../../support/errors.js';
import type { ImportOptions, ImportResult } from '../../ingest/index.js';
import { DATE_ORDERS, IMPORT_FORMATS, IMPORT_MODES } from '../../ingest/options.js';
import type { Context } from '../context.js';
import { asFlag } from '../flag-words.js';
import {
  changesTable,
  examples,
  given,
  parseCount,
  parseList,
  parsePairs,
  UsageError,
  type WriteFlags,
  writesRows,
} from '../options.js';
import { counted, formatCount } from '../output/readable.js';
import { printable } from '../terminal.js';

interface Flags extends Omit<ImportOptions, keyof WriteFlags>, WriteFlags {
  readonly type?: Record<string, string>;
  readonly null?: string[];
}

const parseLines = (text: string, earlier: number[] = []) => [...earlier, ...parseList(text).map(parseCount)];
const parseTypes = (text: string, earlier?: Record<string, string>) =>
  // A column's name may hold a comma, so only several pairs make a list.
  (text.split('=').length > 2 ? parseList(text) : [text]).reduce(
    (types, pair) => parsePairs(pair, types),
    earlier ?? {},
  );

export function define(command: Command, context: Context): void {
  changesTable(command)
    .description('load CSV, JSON, Parquet, Arrow or xlsx files in one commit, creating the table if need be')
    .argument('[files...]', 'files, perhaps gzipped, or folders of them; - or none for standard input')
    .addOption(
      new Option('--mode <mode>', 'what happens to the rows that are there').choices(IMPORT_MODES).default('append'),
    )
    .option(
      '--key <columns>',
      "what identifies a row in an upsert or overwrite (default: the table's identifier fields)",
      parseList,
    )
    .option('--dry-run', 'show the schema and check every row, but change nothing')
    .option('--type <column=type>', "a new column's type, such as zip=string (repeatable)", parseTypes)
    .option('--evolve-schema', 'add the columns that the table lacks, and widen those that are too narrow')
    .option('--partition-by <terms>', 'for a new table, such as "day(order_ts)"', parseList)
    .option('--sort-by <terms>', 'for a new table, such as "order_ts desc"', parseList)
    .addOption(new Option('--format <format>', 'in place of the one that is found').choices(IMPORT_FORMATS))
    .option('--encoding <name>', 'of text that is not UTF-8, such as windows-1252 or shift_jis')
    .option('--delimiter <character>', 'what separates cells; "tab" for a tab', (text) =>
      /^(tab|\\t)$/i.test(text) ? '\t' : text,
    )
    .option('--sheet <name>', 'which sheet of a workbook')
    .option('--json-path <keys>', 'where the rows are in JSON, such as response.items; . for the outer objects')
    .option('--header-line <line>', 'where the column names are; 0 if there are none', parseCount)
    .option('--skip-lines <lines>', 'lines to leave out, such as units or totals', parseLines)
    .addOption(new Option('--decimal-mark <mark>', 'settles 1,234').choices(['.', ',']))
    .addOption(new Option('--date-order <order>', 'settles 03/04/2026').choices(DATE_ORDERS))
    .option('--time-zone <offset>', 'UTC or +02:00, for times that lack one in a column with a zone')
    .option('--null <text>', 'text that stands for null, such as n/a (repeatable)', (text, earlier: string[] = []) => [
      ...earlier,
      text,
    ])
    .option('--keep-spaces', 'keep the spaces around text that is not quoted');
  writesRows(command)
    .addHelpText(
      'after',
      examples(
        'import shop.orders orders.csv',
        'import shop.orders fixes.xlsx --mode upsert --key order_id',
        'import shop.orders 2026-*.csv.gz --type "unit_price=decimal(10,2)" --dry-run',
        'import shop.events - --evolve-schema < events.jsonl',
      ),
    )
    .action((name: string, files: string[], flags: Flags) => run(context, name, files, flags));
}

async function run(context: Context, name: string, files: readonly string[], flags: Flags): Promise<void> {
  if (files.length === 0 && process.stdin.isTTY) throw new UsageError('Name a file to import, or pipe one in.');
  if (files.filter((file) => file === '-').length > 1) throw new UsageError('Standard input can be read only once.');
  const sources = (files.length > 0 ? files : ['-']).map((file) =>
    file === '-' ? { name: 'standard input', data: process.stdin } : file,
  );
  const { type, null: nullValues, snapshotProperty, ...same } = flags;
  const bars = {
    inspecting: context.progress('Inspecting'),
    importing: context.progress(flags.dryRun ? 'Checking' : 'Importing'),
  };
  const options: ImportOptions = given({
    ...same,
    types: type,
    nullValues,
    snapshotProperties: snapshotProperty,
    keepFormulas: context.options.keepFormulas,
    signal: context.signal,
    onNotice: context.notice,
    onProgress: ({ phase, bytes, totalBytes, rows }) =>
      bars[phase]({ fraction: bytes / totalBytes, rows: rows || undefined }),
  });
  const { checkImportOptions } = await import('../../ingest/check-options.js');
  const { typeOverrides } = await import('../../ingest/import-options.js');
  try {
    checkImportOptions(options, asFlag);
    typeOverrides(options);
  } catch (error) {
    throw new UsageError(messageOf(error));
  }
  const { runImport } = await import('../../ingest/import-files.js');
  const result = await runImport(await context.catalog(), name, sources, options, asFlag);
  const { rows, created, rowsInserted, rowsUpdated, snapshot, notices } = result;
  const columns = result.schema.fields.map(({ name, type, required }) => ({
    name,
    type: typeToString(type),
    required,
  }));
  await context.printResult(
    given({
      table: name,
      dryRun: flags.dryRun ?? false,
      created,
      rows,
      rowsInserted,
      rowsUpdated,
      snapshotId: snapshot?.snapshotId,
      columns,
      notices,
    }),
    describe(name, result, flags),
  );
}

function describe(
  table: string,
  { rows, created, schema, snapshot, rowsInserted, rowsUpdated }: ImportResult,
  flags: Flags,
): string {
  const lines: string[] = [];
  if (created || flags.dryRun) {
    const names = schema.fields.map(({ name }) => printable(name));
    const width = names.reduce((widest, name) => Math.max(widest, name.length), 0);
    lines.push(created ? `${flags.dryRun ? 'Would create' : 'Created'} ${table}:` : `${table}:`);
    for (const [i, { type, required }] of schema.fields.entries()) {
      lines.push(`  ${names[i].padEnd(width)}  ${typeToString(type)}${required ? ', required' : ''}`);
    }
  }
  const what = `${counted(rows, 'row')} into ${table}`;
  const replacing = flags.mode === 'overwrite' && !created ? ', in place of all earlier rows' : '';
  const counts =
    rowsInserted === undefined
      ? ''
      : `: ${formatCount(rowsInserted)} inserted, ${formatCount(rowsUpdated ?? 0)} updated`;
  if (flags.dryRun) lines.push(`Would import ${what}${replacing}. Nothing was changed.`);
  else
    lines.push(
      `Imported ${what}${replacing}${counts} (${snapshot ? `snapshot ${snapshot.snapshotId}` : 'no change'}).`,
    );
  return lines.join('\n');
}
