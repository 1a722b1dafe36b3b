import { statSync } from 'node:fs';
import { type Command, Option } from 'commander';
import { throwIfAborted } from '../../../support/errors.js';
import type { ExportFormat } from '../../ingest/export/export-batches.js';
import type { Context } from '../context.js';
import { OUTPUT_FORMATS } from '../global-options.js';
import { confirms, examples, UsageError } from '../options.js';
import { counted, formatBytes } from '../output/readable.js';
import { openScan, type ScanFlags, scansTable } from '../scan-flags.js';

interface Flags extends ScanFlags {
  readonly format?: ExportFormat;
  readonly yes?: boolean;
}

const FORMATS = OUTPUT_FORMATS.filter((format) => format !== 'text');
const OTHER_EXTENSIONS = new Map([
  ['ndjson', 'jsonl'],
  ['pq', 'parquet'],
  ['arrows', 'arrow'],
]);

export function define(command: Command, context: Context): void {
  confirms(scansTable(command))
    .description("write a table's rows to a file")
    .argument('<file>', `ending in .${FORMATS.join(', .')}, and then .gz to compress it`)
    .addOption(new Option('--format <format>', "the file's format, if its name does not tell").choices(FORMATS))
    .addHelpText(
      'after',
      examples('export shop.orders orders.parquet', 'export shop.orders monday.csv.gz --as-of 2026-08-03T18:00Z'),
    )
    .action(async (name: string, file: string, flags: Flags) => {
      if (file === '-' || file.includes('://')) {
        throw new UsageError('export writes a local file. For stdout, use "icecore scan TABLE --output FORMAT".');
      }
      const format = flags.format ?? formatOf(file);
      const scan = await openScan(context, name, flags);
      if (statSync(file, { throwIfNoEntry: false })?.isFile()) await context.confirm(`replace ${file}`, flags);
      const { sourceOf } = await import('../../../api/internals.js');
      const { exportBatches } = await import('../../ingest/export/export-batches.js');
      const { writeFile } = await import('../export-file.js');
      const [source, report, { signal }] = [sourceOf(scan), context.progress('Exporting'), context];
      const stored = flags.filter ? Number.NaN : Number(scan.snapshot()?.summary['total-records']);
      let rows = 0;
      async function* batches() {
        for await (const batch of source.batches()) {
          throwIfAborted(signal);
          yield batch;
          rows += batch.length;
          report({ rows, fraction: rows / Math.min(stored, flags.limit ?? stored) });
        }
      }
      const options = { keepFormulas: context.options.keepFormulas, onNotice: context.notice };
      await writeFile(file, exportBatches(format, source.fields, batches(), options), signal);
      const { size } = statSync(file);
      const text = `Wrote ${counted(rows, 'row')} to ${file} (${formatBytes(size)}).`;
      await context.printResult({ file, format, rows, bytes: size }, text);
    });
}

function formatOf(file: string): ExportFormat {
  const extension = /\.(\w+?)(\.gz)?$/.exec(file.toLowerCase())?.[1] ?? '';
  const format = FORMATS.find((each) => each === (OTHER_EXTENSIONS.get(extension) ?? extension));
  if (!format) throw new UsageError(`The name ${file} tells no format. Give --format: ${FORMATS.join(', ')}.`);
  return format;
}
