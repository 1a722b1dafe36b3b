import type { Command } from 'commander';
import type { Context } from '../context.js';
import { type RangeFlags, rangeOptions, readsRange } from '../history-flags.js';
import { examples, given } from '../options.js';

export function define(command: Command, context: Context): void {
  readsRange(command, 'the commit before --to')
    .description('show how rows differ between two snapshots or branches')
    .addHelpText(
      'after',
      examples(
        'diff shop.products --key product_id',
        'diff shop.products --from main --to audit',
        'diff shop.products --from yesterday --output csv',
      ),
    )
    .action(async (name: string, flags: RangeFlags) => {
      const table = await context.readTable(name, flags);
      const options = rangeOptions(table, flags);
      const { stateBefore } = await import('../../../features/history/range.js');
      const from = options.from ?? stateBefore(table.metadata, options.to)?.snapshotId;
      const { sourceOf } = await import('../../../api/internals.js');
      const source = sourceOf(table.diff(given<typeof options>({ ...options, from })));
      if (context.options.output !== 'text') return context.printRows(source);
      const { pairingKey } = await import('../../../features/history/changes.js');
      await (await import('../output/print-diff.js')).printDiff(context, source, pairingKey(table.schema(), flags.key));
    });
}
