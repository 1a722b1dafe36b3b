import { type Command, Option } from 'commander';
import type { Context } from '../context.js';
import { listRefs, managesRef, printRef, REF_SETTINGS, type RefFlags, refOptions } from '../history-flags.js';
import { examples, parseCount, type ReadFlags } from '../options.js';
import { parseDuration } from '../times.js';

interface Flags extends RefFlags, ReadFlags {
  readonly rename?: string;
}

export function define(command: Command, context: Context): void {
  managesRef(command, 'branch')
    .description('list, create, move, rename or remove branches')
    .option('--max-snapshot-age <duration>', "let expiry keep the branch's snapshots for this long", parseDuration)
    .option('--min-snapshots-to-keep <n>', 'let expiry keep at least this many of them', parseCount)
    .addOption(new Option('--rename <name>', 'give the branch another name').conflicts([...REF_SETTINGS, 'remove']))
    .addHelpText(
      'after',
      examples('branch shop.orders', 'branch shop.orders audit', 'branch shop.orders audit --replace --ref main'),
    )
    .action(async (word: string, name: string | undefined, flags: Flags) => {
      if (name === undefined) return listRefs(context, word, 'branch', flags);
      const table = await context.readTable(word, flags);
      const [manager, previous] = [table.manageSnapshots(), table.metadata.refs.get(name)?.snapshotId];
      if (flags.remove) manager.removeBranch(name);
      else if (flags.rename !== undefined) manager.renameBranch(name, flags.rename);
      else if (flags.replace) manager.replaceBranch(name, refOptions(flags));
      else manager.createBranch(name, refOptions(flags));
      await printRef(context, await manager.commit(), flags.rename ?? name, previous);
    });
}
