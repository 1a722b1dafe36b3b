import { type Command, Option } from 'commander';
import type { Context } from '../context.js';
import { examples, type ReadFlags, readsTable } from '../options.js';

export function define(command: Command, context: Context): void {
  readsTable(command)
    .description("list a table's branches and tags, with their own retention")
    .addOption(new Option('--type <type>', 'only these').choices(['branch', 'tag']))
    .addHelpText('after', examples('list-refs shop.orders --type tag'))
    .action(async (name: string, flags: ReadFlags & { type?: string }) => {
      const { metadata } = await context.readTable(name, flags);
      const refs = [...metadata.refs].filter(([, { type }]) => type === (flags.type ?? type));
      await context.printRecords(
        refs.map(([refName, ref]) => ({
          name: refName,
          type: ref.type,
          snapshot_id: ref.snapshotId,
          max_ref_age_ms: ref.maxRefAgeMs,
          min_snapshots_to_keep: ref.minSnapshotsToKeep,
          max_snapshot_age_ms: ref.maxSnapshotAgeMs,
        })),
      );
    });
}
