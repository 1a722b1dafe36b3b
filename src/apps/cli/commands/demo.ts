import type { Command } from 'commander';
import type { Context } from '../context.js';
import { examples } from '../options.js';

export function define(command: Command, context: Context): void {
  command
    .description('build a small warehouse, and take a tour of snapshots and time travel')
    .argument('[folder]', 'a new folder, or that of an earlier run', 'icecore-demo')
    .addHelpText('after', examples('demo', 'demo my-tour --output json'))
    .action(async (folder: string) => {
      const { freshCatalog, Narrator, TABLES } = await import('../demo/stage.js');
      const { tellStory } = await import('../demo/story.js');
      const [catalog, voice] = [await freshCatalog(folder), new Narrator(context)];
      const figures = await tellStory(catalog, voice).finally(() => catalog.close());
      if (context.options.output !== 'text') return context.printResult(figures, '');
      const icecore = await invocation(folder);
      await voice.act('Explore it yourself');
      await voice.say(
        `${icecore} list kiosko`,
        `${icecore} scan ${TABLES.orders} --filter "product_id = 'P002'"`,
        `${icecore} log ${TABLES.products}`,
        `${icecore} anatomy ${TABLES.products}`,
        `${icecore} versions ${TABLES.costs}`,
        `${icecore} sql "SELECT store_id, round(sum(revenue), 2) AS revenue FROM ${TABLES.orders} GROUP BY 1"`,
        `${icecore} serve`,
      );
    });
}

/** How to start the command on the demo's warehouse, also where another catalog is configured as the default. */
async function invocation(folder: string): Promise<string> {
  const { shellWord } = await import('../flag-words.js');
  const { defaultCatalog, catalogs } = await (await import('../../../catalog/config.js')).readConfiguration();
  const words = [process.env.npm_lifecycle_event ? 'npx icecore' : 'icecore', '--warehouse', shellWord(folder)];
  if (defaultCatalog || catalogs.size > 0)
    words.push('--catalog kiosko --uri', shellWord(`sqlite:///${folder}/catalog.db`));
  return words.join(' ');
}
