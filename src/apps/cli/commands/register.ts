import type { Command } from 'commander';
import type { Context } from '../context.js';
import { changesTable, examples } from '../options.js';

export function define(command: Command, context: Context): void {
  changesTable(command)
    .summary('give a name to a table whose files exist')
    .description('Gives a name to a table whose files exist. If another catalog has it too, their commits part ways.')
    .argument('<location>', 'its metadata file, or its folder')
    .addHelpText('after', examples('register shop.orders s3://lake/shop/orders/metadata/00042-1f3a.metadata.json'))
    .action(async (name: string, location: string) => {
      const isFile = /\.json(\.gz)?$/.test(location);
      const metadataLocation = isFile ? location : (await context.readTable(`${location}/`)).metadataLocation;
      const table = await (await context.catalog()).registerTable(name, metadataLocation);
      await context.printValue(`Registered table: ${name}`);
      if ((await import('../hints.js')).relocationHint(table)) {
        context.notice(`The table records its place as ${table.location()}, so its data is read and written there.`);
      }
    });
}
