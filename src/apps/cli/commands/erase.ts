import type { Command } from 'commander';
import type { Context } from '../context.js';
import { afterAsking, describeExpiry, filesAndBytes, type JobFlags, runsJob } from '../maintenance.js';
import { changesTable, confirms, examples, parseList } from '../options.js';
import { counted } from '../output/readable.js';
import { printable } from '../terminal.js';

export function define(command: Command, context: Context): void {
  confirms(runsJob(changesTable(command)))
    .description('remove rows from a table, its history and its storage, for good')
    .requiredOption('--filter <filter>', 'the rows to erase')
    .option('--drop-refs <names>', 'the branches and tags that may be dropped if they lead to those rows', parseList)
    .addHelpText('after', examples(`erase shop.customers --filter "customer_id = 'C042'" --dry-run`))
    .action(async (name: string, flags: JobFlags & { readonly filter: string; readonly dropRefs?: string[] }) => {
      const { maintenance } = await context.loadTable(name);
      const report = await afterAsking(
        context,
        flags,
        (options) => maintenance.erase(flags.filter, { dropRefs: flags.dropRefs, ...options }),
        // With refs in the way there is nothing to agree to: the job refuses, and names them.
        ({ rowsDeleted, commitsExpired, filesDeleted, bytesDeleted, refsInTheWay }) =>
          refsInTheWay.length > 0 || rowsDeleted + commitsExpired + filesDeleted === 0
            ? undefined
            : `erase ${counted(rowsDeleted, 'row')}, expire ${counted(commitsExpired, 'commit')} and delete ${filesAndBytes(filesDeleted, bytesDeleted)}`,
      );
      const notes = [
        ...report.refsInTheWay.map((ref) => `In the way: "${ref}". List it in --drop-refs to let it go.`),
        ...report.remaining.map((text) => `Remaining: ${text}`),
        ...(report.ok && !report.dryRun ? ['Checked: no snapshot holds a matching row.'] : []),
        ...report.outOfReach.map((text) => `Out of reach: ${text}`),
      ];
      const rows = `${report.dryRun ? 'Would erase' : 'Erased'} ${counted(report.rowsDeleted, 'visible row')}.`;
      await context.printResult(report, [rows, describeExpiry(report), ...notes.map(printable)].join('\n'));
      if (!report.ok && !report.dryRun) context.exitStatus = 1;
    });
}
