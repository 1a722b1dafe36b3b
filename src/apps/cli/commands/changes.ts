import { type Command, Option } from 'commander';
import type { FollowOptions } from '../../../api/changes.js';
import type { Context } from '../context.js';
import { type RangeFlags, rangeOptions, readsRange } from '../history-flags.js';
import { examples, given, UsageError } from '../options.js';

interface Flags extends RangeFlags {
  readonly follow?: boolean;
}

export function define(command: Command, context: Context): void {
  readsRange(command, 'the empty table')
    .description('print the rows that each commit inserted, updated and deleted')
    .addOption(
      new Option('--follow', 'keep printing commits as they arrive; --to names the branch').conflicts('relocate'),
    )
    .addHelpText(
      'after',
      examples(
        'changes shop.products --from "1d ago" --key product_id',
        'changes shop.orders --from main --follow --output jsonl',
      ),
    )
    .action(async (name: string, flags: Flags) => {
      const { sourceOf } = await import('../../../api/internals.js');
      if (!flags.follow) {
        const table = await context.readTable(name, flags);
        return context.printRows(sourceOf(table.changes(rangeOptions(table, flags))));
      }
      if (!['text', 'jsonl'].includes(context.options.output))
        throw new UsageError('--follow never ends, so its --output must be text or jsonl.');
      const table = await context.loadTable(name);
      const options = { ...rangeOptions(table, { ...flags, to: undefined }), branch: flags.to, signal: context.signal };
      for await (const { changes, position } of table.follow(given<FollowOptions>(options))) {
        await context.printRows(sourceOf(changes));
        context.notice(`To resume from here: --from ${position}`);
      }
    });
}
