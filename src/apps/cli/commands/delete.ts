import type { Command } from 'commander';
import type { Context } from '../context.js';
import { examples } from '../options.js';
import { changesRows, filterOf, printChange, printMatches, type RowChangeFlags } from '../row-changes.js';

export function define(command: Command, context: Context): void {
  changesRows(command)
    .summary('delete the rows that match a filter')
    .description('Deletes the rows that match a filter. Earlier snapshots keep them, so "undo" brings them back.')
    .addHelpText('after', examples(`delete shop.orders --filter "order_ts < '2026-01-01T00:00:00'"`))
    .action(async (name: string, flags: RowChangeFlags) => {
      const filter = filterOf(flags);
      const table = await context.loadTable(name);
      if (flags.dryRun) return printMatches(context, table, flags);
      await printChange(context, table, await table.delete(filter, context.writeOptions(flags, 'Deleting')));
    });
}
