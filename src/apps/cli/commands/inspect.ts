import type { Command } from 'commander';
import type { SnapshotChoice } from '../../../engine/read/choose-snapshot.js';
import { suggest } from '../../../support/options.js';
import type { Context } from '../context.js';
import {
  choosesSnapshot,
  examples,
  parseList,
  type ReadFlags,
  readsTable,
  snapshotChoice,
  UsageError,
} from '../options.js';

interface Flags extends ReadFlags, SnapshotChoice {
  readonly select?: string[];
}

export function define(command: Command, context: Context): void {
  choosesSnapshot(readsTable(command))
    .description("print one of a table's metadata tables")
    .argument(
      '<which>',
      'snapshots, history, refs, metadata_log_entries, partitions, position_deletes; or manifests, entries, files, data_files or delete_files, each also after all_',
    )
    .option('--select <columns>', 'only these columns, separated by commas', parseList)
    .addHelpText(
      'after',
      examples('inspect shop.orders snapshots', 'inspect shop.orders files --ref v1 --select file_path,record_count'),
    )
    .action(async (name: string, which: string, flags: Flags) => {
      const { isMetadataTableName, METADATA_TABLE_NAMES, metadataTable } = await import(
        '../../../features/inspect/metadata-tables.js'
      );
      const wanted = which.toLowerCase().replaceAll('-', '_');
      if (!isMetadataTableName(wanted))
        throw new UsageError(
          `There is no metadata table "${which}". ${suggest(which, METADATA_TABLE_NAMES, 'They are')}`,
        );
      const { handleOf } = await import('../../../api/internals.js');
      const { state } = handleOf(await context.readTable(name, flags));
      await context.printRows(metadataTable(state, wanted, snapshotChoice(flags), flags.select));
    });
}
