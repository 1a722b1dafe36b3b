import type { Command } from 'commander';
import type { Context } from '../context.js';
import { type RangeFlags, rangeOptions, readsRange } from '../history-flags.js';
import { examples } from '../options.js';
import { counted } from '../output/readable.js';

interface Flags extends RangeFlags {
  readonly filter?: string;
  readonly saveTo?: string;
}

export function define(command: Command, context: Context): void {
  readsRange(command, 'the empty table')
    .description("print each key's rows with the times between which they held")
    .option('--filter <filter>', `only the versions that match, such as "product_id = 'P002'"`)
    .option('--save-to <table>', 'create or extend a table of the versions, which outlives snapshot expiry')
    .addHelpText(
      'after',
      examples(
        `versions shop.products --key product_id --filter "product_id = 'P002'"`,
        'versions shop.products --key product_id --save-to shop.product_versions',
      ),
    )
    .action(async (name: string, flags: Flags) => {
      const table = await context.readTable(name, flags);
      const options = { ...rangeOptions(table, flags), rowFilter: flags.filter };
      if (flags.saveTo === undefined) {
        const { sourceOf } = await import('../../table/row-reader.js');
        return context.printRows(sourceOf(table.versions(options)));
      }
      const saved = await table.versions({ ...options, signal: context.signal }).saveTo(flags.saveTo);
      const versions = await saved.scan().count();
      await context.printResult(
        { table: saved.name, versions },
        `${saved.name} holds ${counted(versions, 'version')}.`,
      );
    });
}
