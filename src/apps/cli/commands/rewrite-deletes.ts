import type { Command } from 'commander';
import type { Context } from '../context.js';
import { describeRewrite, type JobFlags, jobOptions, runsJob } from '../maintenance.js';
import { changesTable, examples } from '../options.js';

export function define(command: Command, context: Context): void {
  runsJob(changesTable(command))
    .description('merge position deletes, without rewriting data')
    .option('--branch <name>', 'rewrite this branch (default: main)')
    .addHelpText('after', examples('rewrite-deletes shop.orders'))
    .action(async (name: string, flags: JobFlags & { readonly branch?: string }) => {
      const { maintenance } = await context.loadTable(name);
      const report = await maintenance.rewriteDeletes({ ...flags, ...jobOptions(context, flags) });
      await context.printResult(report, describeRewrite(report, 'delete file'));
    });
}
