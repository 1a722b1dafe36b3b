import type { Command } from 'commander';
import type { Context } from '../context.js';
import { printRef } from '../history-flags.js';
import { changesTable, examples, parseId, UsageError } from '../options.js';

interface Flags {
  readonly wapId?: string;
  readonly snapshotId?: bigint;
  readonly to: string;
}

export function define(command: Command, context: Context): void {
  changesTable(command)
    .description('bring a branch, a staged write or one commit into main')
    .argument('[branch]', 'fast-forward to this branch; refused if commits would be dropped')
    .option('--wap-id <id>', 'apply the write that was staged with this wap.id')
    .option('--snapshot-id <id>', "cherry-pick this snapshot's whole commit", parseId)
    .option('--to <branch>', 'the branch that receives it', 'main')
    .addHelpText('after', examples('publish shop.orders audit', 'publish shop.orders --wap-id load-42'))
    .action(async (name: string, branch: string | undefined, { wapId, snapshotId, to }: Flags) => {
      if ([branch, wapId, snapshotId].filter((choice) => choice !== undefined).length !== 1)
        throw new UsageError('Say what to publish, once: a branch after the table, --wap-id or --snapshot-id.');
      const table = await context.loadTable(name);
      const [manager, previous] = [table.manageSnapshots(), table.metadata.refs.get(to)?.snapshotId];
      if (branch !== undefined) manager.fastForward(to, branch);
      if (wapId !== undefined) manager.publish(wapId, { branch: to });
      if (snapshotId !== undefined) manager.cherryPick(snapshotId, { branch: to });
      await printRef(context, await manager.commit(), to, previous);
    });
}
