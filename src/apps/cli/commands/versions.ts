import { type Command, Option } from 'commander';
import type { Backdated } from '../../../features/history/timeline.js';
import type { Context } from '../context.js';
import { type RangeFlags, rangeOptions, readsRange } from '../history-flags.js';
import { examples } from '../options.js';
import { counted } from '../output/readable.js';

interface Flags extends RangeFlags {
  readonly filter?: string;
  readonly backdated?: Backdated;
  readonly saveTo?: string;
}

export function define(command: Command, context: Context): void {
  readsRange(command, 'the empty table')
    .description("print each key's rows with the times between which they held")
    .option('--filter <filter>', `only the versions that match, such as "product_id = 'P002'"`)
    .addOption(
      new Option(
        '--backdated <how>',
        "whether a backdated commit drops its key's later versions, or goes before them",
      ).choices(['supersede', 'insert']),
    )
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
      const options = { ...rangeOptions(table, flags), rowFilter: flags.filter, backdated: flags.backdated };
      if (flags.saveTo === undefined) {
        const { sourceOf } = await import('../../../api/internals.js');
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
