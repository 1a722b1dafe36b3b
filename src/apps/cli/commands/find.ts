import type { Command } from 'commander';
import type { Context } from '../context.js';
import { examples, given, type ReadFlags, readsTable, UsageError } from '../options.js';
import { formatTime } from '../output/readable.js';

interface Flags extends ReadFlags {
  readonly filter?: string;
  readonly first?: boolean;
  readonly ref?: string;
}

export function define(command: Command, context: Context): void {
  readsTable(command)
    .description('find the last commit in which a row matched a filter')
    .argument('[filter]', `such as "product_id = 'P002' AND unit_cost = 0.6"`)
    .option('--filter <filter>', 'the same, as other commands take it')
    .option('--first', 'find the first such commit instead')
    .option('--ref <name>', 'search this branch or tag (default: main)')
    .addHelpText(
      'after',
      examples(`find shop.products "category = 'snacks'"`, `find shop.orders "order_id = 7" --first`),
    )
    .action(async (name: string, argument: string | undefined, flags: Flags) => {
      const filter = argument ?? flags.filter;
      if (filter === undefined || (argument !== undefined && flags.filter !== undefined))
        throw new UsageError('Give one filter: after the table, or with --filter.');
      const [table, ref] = [await context.readTable(name, flags), given({ ref: flags.ref })];
      const found = await table.findSnapshot(filter, { ...ref, which: flags.first ? 'first' : 'last' });
      if ((!found || flags.first) && (await table.log(ref)).at(-1)?.isParentExpired)
        context.notice('Earlier commits have expired, and were not searched.');
      if (!found) {
        context.exitStatus = 1;
        return context.notice('No commit has a row that matches.');
      }
      const { snapshotId, timestampMs } = found;
      await context.printResult({ snapshotId, timestampMs }, `${snapshotId}  ${formatTime(timestampMs)}`);
    });
}
