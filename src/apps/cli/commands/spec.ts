import type { Command } from 'commander';
import type { Context } from '../context.js';
import { examples, type ReadFlags, readsTable } from '../options.js';

export function define(command: Command, context: Context): void {
  readsTable(command)
    .description('print how a table is partitioned')
    .addHelpText('after', examples('spec shop.orders'))
    .action(async (name: string, flags: ReadFlags) => {
      const table = await context.readTable(name, flags);
      const { specToJson } = await import('../../../spec/partition-spec.js');
      const { asJson, specLines } = await import('../describe-table.js');
      await context.printResult(asJson(specToJson(table.spec())), specLines(table.schema(), table.spec()).join('\n'));
    });
}
