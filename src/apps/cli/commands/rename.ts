import type { Command } from 'commander';
import type { Context } from '../context.js';
import { changesTable, examples } from '../options.js';

export function define(command: Command, context: Context): void {
  changesTable(command)
    .description('give a table another name; its files stay where they are')
    .argument('<to>', 'the new namespace.table')
    .addHelpText('after', examples('rename shop.orders archive.orders_2025'))
    .action(async (from: string, to: string) => {
      await (await context.catalog()).renameTable(from, to);
      await context.printValue(`Renamed table from ${from} to ${to}`);
    });
}
