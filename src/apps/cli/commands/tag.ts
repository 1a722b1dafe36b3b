import type { Command } from 'commander';
import type { Context } from '../context.js';
import { listRefs, managesRef, printRef, type RefFlags, refOptions } from '../history-flags.js';
import { examples, type ReadFlags } from '../options.js';

export function define(command: Command, context: Context): void {
  managesRef(command, 'tag')
    .description('list, create, move or remove tags')
    .addHelpText(
      'after',
      examples('tag shop.orders', 'tag shop.orders week-32 --max-ref-age 90d', 'tag shop.orders week-32 --remove'),
    )
    .action(async (word: string, name: string | undefined, flags: RefFlags & ReadFlags) => {
      if (name === undefined) return listRefs(context, word, 'tag', flags);
      const table = await context.readTable(word, flags);
      const [manager, previous] = [table.manageSnapshots(), table.metadata.refs.get(name)?.snapshotId];
      if (flags.remove) manager.removeTag(name);
      else if (flags.replace) manager.replaceTag(name, refOptions(flags));
      else manager.createTag(name, refOptions(flags));
      await printRef(context, await manager.commit(), name, previous);
    });
}
