import type { Command } from 'commander';
import type { Context } from '../context.js';
import { isLocation } from '../open.js';
import { examples, type ReadFlags, readsTable } from '../options.js';

export function define(command: Command, context: Context): void {
  readsTable(command)
    .description("print a table's schema as TypeScript")
    .addHelpText('after', examples('types shop.orders > orders.ts'))
    .action(async (name: string, flags: ReadFlags) => {
      const table = await context.readTable(name, flags);
      const { schemaSource } = await import('../schema-source.js');
      const own = isLocation(name) ? table.location().replace(/\/+$/, '').split('/') : name.split('.');
      await context.printValue(schemaSource(own[own.length - 1], table.schema()));
    });
}
