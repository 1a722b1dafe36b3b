import type { Command } from 'commander';
import type { Context } from '../context.js';
import { describeRewrite, type JobFlags, jobOptions, runsJob } from '../maintenance.js';
import { changesTable, examples } from '../options.js';

export function define(command: Command, context: Context): void {
  runsJob(changesTable(command))
    .description('join small manifests')
    .option('--branch <name>', 'rewrite this branch (default: main)')
    .addHelpText('after', examples('rewrite-manifests shop.orders'))
    .action(async (name: string, flags: JobFlags & { readonly branch?: string }) => {
      const { maintenance } = await context.loadTable(name);
      const report = await maintenance.rewriteManifests({ ...flags, ...jobOptions(context, flags) });
      await context.printResult(report, describeRewrite(report, 'manifest'));
    });
}
