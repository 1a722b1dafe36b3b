import type { Command } from 'commander';
import type { Context } from '../context.js';
import { examples, type ReadFlags, readsTable } from '../options.js';

export function define(command: Command, context: Context): void {
  readsTable(command)
    .description("print a table's UUID")
    .addHelpText('after', examples('uuid shop.orders'))
    .action(async (name: string, flags: ReadFlags) => {
      const table = await context.readTable(name, flags);
      const uuid = table.metadata.tableUuid ?? 'missing';
      await context.printResult({ uuid }, uuid);
    });
}
