import type { Command } from 'commander';
import type { Context } from '../context.js';
import { examples, given, parseCount, type ReadFlags, readsTable } from '../options.js';

interface Flags extends ReadFlags {
  readonly ref?: string;
  readonly limit?: number;
}

export function define(command: Command, context: Context): void {
  readsTable(command)
    .description('list whole commits, newest first')
    .option('--ref <name>', 'those of this branch or tag (default: main)')
    .option('--limit <n>', 'at most this many', parseCount)
    .addHelpText('after', examples('log shop.products', 'log shop.products --ref audit --limit 5'))
    .action(async (name: string, flags: Flags) => {
      const table = await context.readTable(name, flags);
      const entries = (await table.log(given({ ref: flags.ref }))).slice(0, flags.limit);
      if (context.options.output !== 'text') {
        await context.printRecords(
          entries.map(({ snapshots, ...entry }) => ({
            ...entry,
            parentSnapshotId: entry.parentSnapshotId ?? null,
            effectiveAt: entry.effectiveAt ?? null,
            snapshotIds: snapshots.map((snapshot) => snapshot.snapshotId),
          })),
        );
      } else {
        const hasEffectiveTimes = entries.some((entry) => entry.effectiveAt !== undefined);
        await context.printRecords(
          entries.map((entry) => ({
            snapshot: entry.snapshotId,
            committed: new Date(entry.timestampMs),
            operation: entry.operation,
            added: entry.addedRecords,
            removed: entry.deletedRecords,
            ...(hasEffectiveTimes && { effective: entry.effectiveAt?.replace('T', ' ') ?? '' }),
            refs: entry.refs.join(', '),
          })),
        );
      }
      if (entries.at(-1)?.isParentExpired) context.notice('Earlier commits have expired.');
    });
}
