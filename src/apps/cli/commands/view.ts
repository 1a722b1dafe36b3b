import type { Command } from 'commander';
import type { Context } from '../context.js';
import { confirms, examples } from '../options.js';

export function define(command: Command, context: Context): void {
  command
    .description('list, show, rename and drop views')
    .addHelpText('after', examples('view list shop', 'view show shop.big_orders', 'view drop shop.big_orders --yes'));

  command
    .command('list')
    .description('list the views of a namespace')
    .argument('<namespace>')
    .action(async (namespace: string) => {
      const views = await (await context.catalog()).listViews(namespace);
      const records = views.map((parts) => ({ view: parts.join('.') }));
      await context.printRecords(records, ['view']);
    });

  command
    .command('show')
    .description("show a view's columns, and its query in each dialect")
    .argument('<view>', 'namespace.view')
    .action(async (name: string) => {
      const view = await (await context.catalog()).loadView(name);
      const { typeToString } = await import('../../../spec/types.js');
      const columns = view.schema().fields.map((field) => ({ name: field.name, type: typeToString(field.type) }));
      const queries = view.dialects().map((dialect) => [dialect, view.sqlFor(dialect)]);
      const version = view.currentVersion().versionId;
      const text = [
        `${view.name}, version ${version}`,
        ...columns.map((column) => `  ${column.name}  ${column.type}`),
        ...queries.map(([dialect, sql]) => `\n-- ${dialect}\n${sql}`),
      ];
      const result = { view: view.name, version, columns, sql: Object.fromEntries(queries) };
      await context.printResult({ ...result, properties: view.properties() }, text.join('\n'));
    });

  command
    .command('rename')
    .description('rename a view')
    .argument('<from>', 'namespace.view')
    .argument('<to>', 'namespace.view')
    .action(async (from: string, to: string) => {
      await (await context.catalog()).renameView(from, to);
      await context.printResult({ from, to }, `Renamed ${from} to ${to}.`);
    });

  confirms(command.command('drop'))
    .description('drop a view; its tables stay')
    .argument('<view>', 'namespace.view')
    .action(async (name: string, flags: { readonly yes?: boolean }) => {
      const catalog = await context.catalog();
      await context.confirm(`drop the view ${(await catalog.loadView(name)).name}`, flags);
      await catalog.dropView(name);
      await context.printResult({ dropped: name }, `Dropped ${name}.`);
    });
}
