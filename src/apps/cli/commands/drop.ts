import type { Command } from 'commander';
import type { Context } from '../context.js';
import { changesTable, confirms, examples } from '../options.js';

export function define(command: Command, context: Context): void {
  const tableExamples = ['drop table shop.orders', 'drop table shop.orders --purge --yes'];
  command
    .description('drop a table or an empty namespace')
    .addHelpText('after', examples(...tableExamples, 'drop namespace shop'));
  confirms(changesTable(command.command('table')))
    .description("forget a table's name; its files stay unless they are purged")
    .option('--purge', 'delete its files too')
    .option('--if-exists', 'succeed if there is no such table')
    .addHelpText('after', examples(...tableExamples))
    .action(async (name: string, flags: { purge?: boolean; ifExists?: boolean; yes?: boolean }) => {
      const catalog = await context.catalog();
      if (flags.ifExists && !(await catalog.tableExists(name))) return context.printValue(`No such table: ${name}`);
      if (flags.purge) {
        const location = (await catalog.loadTable(name)).location();
        await context.confirm(`delete ${name} and its files at ${location}, with all its history`, flags);
      }
      // A table whose files are gone cannot be loaded, but can be dropped.
      const kept = flags.purge ? undefined : await catalog.loadTable(name).catch(() => undefined);
      await catalog.dropTable(name, { purge: flags.purge });
      await context.printValue(`Dropped table: ${name}`);
      if (!kept) return;
      const { shellWord } = await import('../flag-words.js');
      context.notice(`To bring it back: icecore register ${shellWord(name)} ${shellWord(kept.metadataLocation)}`);
    });
  command
    .command('namespace')
    .description('drop a namespace that holds nothing')
    .argument('<namespace>')
    .addHelpText('after', examples('drop namespace shop'))
    .action(async (name: string) => {
      await (await context.catalog()).dropNamespace(name);
      await context.printValue(`Dropped namespace: ${name}`);
    });
}
