import type { Command } from 'commander';
import type { Context } from '../context.js';
import { examples } from '../options.js';

export function define(command: Command, context: Context): void {
  command
    .description("list the namespaces, or a namespace's tables")
    .argument('[namespace]', 'list its tables or, if it has none, the namespaces in it')
    .option('--all', 'list the tables of every namespace below too')
    .addHelpText('after', examples('list', 'list shop', 'list --all'))
    .action(async (parent: string | undefined, { all }: { all?: boolean }) => {
      const catalog = await context.catalog();
      const tablesBelow = async (namespace: string[]): Promise<string[][]> => {
        let tables = namespace.length > 0 ? await catalog.listTables(namespace) : [];
        for (const child of all ? await catalog.listNamespaces(namespace) : []) {
          tables = tables.concat(await tablesBelow(child));
        }
        return tables;
      };
      const tables = await tablesBelow(parent?.split('.') ?? []);
      const found = all || tables.length > 0 ? tables : await catalog.listNamespaces(parent);
      const names = found.map((parts) => parts.join('.'));
      const { output } = context.options;
      if (output === 'json') return context.printResult(names, '');
      if (output !== 'text')
        return context.printRecords(
          names.map((name) => ({ name })),
          ['name'],
        );
      if (names.length > 0) return context.print(names.join('\n'));
      context.notice(`There is nothing in ${parent ?? `the catalog "${catalog.name}"`}.`);
      const hint = parent === undefined && (await (await import('../hints.js')).otherCatalogsHint(catalog));
      if (hint) context.notice(hint);
    });
}
