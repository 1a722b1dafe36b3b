import { type Command, Option } from 'commander';
import type { Context } from '../context.js';
import { pointOf, printRef } from '../history-flags.js';
import { changesTable, examples, parseId, UsageError } from '../options.js';
import { parseTime } from '../times.js';

interface Flags {
  readonly snapshotId?: bigint;
  readonly asOf?: Date;
  readonly branch: string;
  readonly allowIntermediate?: boolean;
}

export function define(command: Command, context: Context): void {
  changesTable(command)
    .description('go back to an earlier commit')
    .argument('[point]', 'a snapshot id, a tag or branch, or a time')
    .addOption(new Option('--snapshot-id <id>', 'back to this snapshot').argParser(parseId))
    .addOption(new Option('--as-of <time>', 'back to what was current then').argParser(parseTime))
    .option('--branch <name>', 'on this branch', 'main')
    .option('--allow-intermediate', 'accept a snapshot that is only a step within a commit')
    .addHelpText('after', examples('rollback shop.products v1', 'rollback shop.products --as-of "2h ago"'))
    .action(async (name: string, word: string | undefined, { snapshotId, asOf, branch, allowIntermediate }: Flags) => {
      if ([word, snapshotId, asOf].filter((choice) => choice !== undefined).length !== 1)
        throw new UsageError('Say where to go back to, once: a point after the table, --snapshot-id or --as-of.');
      const table = await context.loadTable(name);
      const previous = table.metadata.refs.get(branch)?.snapshotId;
      const point = snapshotId ?? asOf ?? pointOf(table, word as string);
      const manager = table.manageSnapshots();
      if (point instanceof Date) manager.rollbackToTimestamp(point, { branch });
      else {
        const id = typeof point === 'bigint' ? point : table.scan({ ref: point }).snapshot()?.snapshotId;
        if (id === undefined) throw new UsageError(`${table.name} has no snapshot yet.`);
        manager.rollbackTo(id, { branch, allowIntermediate });
      }
      await printRef(context, await manager.commit(), branch, previous);
    });
}
