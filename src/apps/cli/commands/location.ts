import type { Command } from 'commander';
import type { Context } from '../context.js';
import { examples, type ReadFlags, readsTable } from '../options.js';

export function define(command: Command, context: Context): void {
  readsTable(command)
    .description("print where a table's files are")
    .addHelpText('after', examples('location shop.orders'))
    .action(async (name: string, flags: ReadFlags) => {
      const table = await context.readTable(name, flags);
      await context.printValue(table.location());
    });
}
