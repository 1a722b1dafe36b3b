import type { Command } from 'commander';
import type { Context } from '../context.js';
import {
  describeDeletion,
  describeExpiry,
  describeRewrite,
  type JobFlags,
  jobOptions,
  runsJob,
} from '../maintenance.js';
import { changesTable, examples } from '../options.js';

export function define(command: Command, context: Context): void {
  runsJob(changesTable(command))
    .description("compact, join manifests and remove the table's own leftovers; history stays unless asked")
    .option('--expire', 'also expire snapshots (the default if the table has a history.expire.* property)')
    .addHelpText('after', examples('maintain shop.orders', 'maintain shop.orders --expire'))
    .action(async (name: string, flags: JobFlags & { readonly expire?: boolean }) => {
      const { maintenance } = await context.loadTable(name);
      const report = await maintenance.maintain({ expire: flags.expire, ...jobOptions(context, flags) });
      const lines = [
        describeRewrite(report.compact, 'data file'),
        describeRewrite(report.rewriteManifests, 'manifest'),
        report.expireSnapshots ? describeExpiry(report.expireSnapshots) : 'All snapshots were kept.',
        report.removeOrphanFiles
          ? describeDeletion(report.removeOrphanFiles, 'orphan file')
          : "No file was deleted, as others may use this table's files.",
      ];
      await context.printResult(report, lines.join('\n'));
    });
}
