import { type Command, Option } from 'commander';
import type { KeptAndSkipped, ScanExplanation } from '../../../engine/read/explain.js';
import type { Context } from '../context.js';
import { examples } from '../options.js';
import { formatBytes, formatCount } from '../output/readable.js';
import { openScan, type ScanFlags, scansTable } from '../scan-flags.js';

interface Flags extends ScanFlags {
  readonly count?: boolean;
  readonly explain?: boolean;
}

export function define(command: Command, context: Context): void {
  scansTable(command)
    .description("print a table's rows, now or as they were")
    .addOption(new Option('--count', 'print only how many rows there are').conflicts('explain'))
    .option('--explain', 'print what would be read and skipped')
    .addHelpText(
      'after',
      examples(
        `scan shop.orders --filter "store_id = 'S01'" --select order_id,quantity --limit 10`,
        'scan shop.orders --as-of "2h ago" --output csv',
        'scan ./copy/orders --relocate s3://lake/shop/orders=./copy/orders',
      ),
    )
    .action(async (name: string, flags: Flags) => {
      const scan = await openScan(context, name, flags);
      if (flags.count) {
        const count = await scan.count();
        return context.printResult({ count }, String(count));
      }
      if (flags.explain) {
        const explanation = await scan.explain();
        return context.printResult(explanation, describeExplanation(explanation));
      }
      const { sourceOf } = await import('../../../api/internals.js');
      await context.printRows(sourceOf(scan));
    });
}

function describeExplanation(plan: ScanExplanation): string {
  const share = ({ kept, skipped }: KeptAndSkipped, format = formatCount) =>
    `${format(kept)} of ${format(kept + skipped)}`;
  return [
    `Snapshot      ${plan.snapshotId ?? 'none'}`,
    `Filter        ${plan.filter}`,
    `Manifests     ${share(plan.manifests)}`,
    `Data files    ${share(plan.files)}`,
    `Delete files  ${formatCount(plan.deleteFiles)}`,
    `Row groups    ${share(plan.rowGroups)}`,
    `Bytes         ${share(plan.bytes, formatBytes)}`,
  ].join('\n');
}
