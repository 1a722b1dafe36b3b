import type { Command } from 'commander';
import type { Context } from '../context.js';
import { shellWord } from '../flag-words.js';
import { printRef } from '../history-flags.js';
import { changesTable, examples } from '../options.js';

export function define(command: Command, context: Context): void {
  changesTable(command)
    .description('step back over the last whole commit')
    .option('--branch <name>', 'on this branch', 'main')
    .addHelpText('after', examples('undo shop.products'))
    .action(async (name: string, { branch }: { branch: string }) => {
      const table = await context.loadTable(name);
      const previous = table.metadata.refs.get(branch)?.snapshotId;
      await table.undo({ branch });
      const target = branch === 'main' ? '' : ` --to ${shellWord(branch)}`;
      await printRef(
        context,
        table,
        branch,
        previous,
        ` To bring that back: icecore publish ${shellWord(name)} --snapshot-id ${previous}${target}`,
      );
    });
}
