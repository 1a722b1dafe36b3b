import type { Command } from 'commander';
import type { Context } from '../context.js';
import { afterAsking, describeDeletion, filesAndBytes, type JobFlags, runsJob } from '../maintenance.js';
import { changesTable, confirms, examples, given } from '../options.js';
import { parseTimeOrAge } from '../times.js';

export function define(command: Command, context: Context): void {
  confirms(runsJob(changesTable(command)))
    .description("delete the files in a table's folder that nothing refers to")
    .option(
      '--older-than <time>',
      'a time or an age; a running write that began before it is refused (default: 3d)',
      parseTimeOrAge,
    )
    .option('--location <folder>', 'search this folder of the table, such as its write.data.path')
    .option('--take-over', "say that no other catalog or table uses this table's files any more")
    .addHelpText(
      'after',
      examples('remove-orphans shop.orders --dry-run', 'remove-orphans shop.orders --older-than 7d --yes'),
    )
    .action(
      async (
        name: string,
        flags: JobFlags & { readonly olderThan?: Date; readonly location?: string; readonly takeOver?: boolean },
      ) => {
        const { maintenance } = await context.loadTable(name);
        const chosen = given({ olderThan: flags.olderThan, location: flags.location, takeOver: flags.takeOver });
        const report = await afterAsking(
          context,
          flags,
          (options) => maintenance.removeOrphanFiles({ ...chosen, ...options }),
          ({ filesDeleted, bytesDeleted }) =>
            filesDeleted === 0 ? undefined : `delete ${filesAndBytes(filesDeleted, bytesDeleted, 'orphan file')}`,
        );
        await context.printResult(report, describeDeletion(report, 'orphan file'));
      },
    );
}
