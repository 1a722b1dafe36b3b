import { type Command, InvalidArgumentError } from 'commander';
import type { Context } from '../context.js';
import { describeRewrite, type JobFlags, jobOptions, runsJob } from '../maintenance.js';
import { changesTable, examples, given, parseCount, parseList } from '../options.js';
import { runsOnSpark, type SparkFlags, sparkOptions } from '../spark-flags.js';

interface Flags extends JobFlags, SparkFlags {
  readonly filter?: string;
  readonly branch?: string;
  readonly sortBy?: string[];
  readonly zOrderBy?: string[];
  readonly rewriteAll?: boolean;
  readonly targetFileSize?: number;
  readonly minInputFiles?: number;
  readonly partialProgress?: boolean;
}

function parseSize(text: string): number {
  const match = /^(\d+(?:\.\d+)?) ?(?:([kmg])i?)?b?$/i.exec(text);
  if (!match) throw new InvalidArgumentError('Write a size such as 128MB.');
  return Math.round(Number(match[1]) * 1024 ** ' kmg'.indexOf(match[2]?.toLowerCase() ?? ' '));
}

export function define(command: Command, context: Context): void {
  runsOnSpark(runsJob(changesTable(command)), 'icecore')
    .description('join small files, apply deletes, and sort')
    .option('--filter <filter>', 'only the files that may hold a matching row')
    .option('--branch <name>', 'compact this branch (default: main)')
    .option('--sort-by <columns>', 'rewrite every file in this order, such as "store_id, order_ts desc"', parseList)
    .option(
      '--z-order-by <columns>',
      'rewrite every file so that filters on any of these columns skip files',
      parseList,
    )
    .option('--rewrite-all', 'also rewrite the files that need nothing')
    .option('--target-file-size <size>', "such as 128MB (default: the table's, or 512MB)", parseSize)
    .option('--min-input-files <n>', 'the fewest small files in a partition that are joined (default: 2)', parseCount)
    .option('--partial-progress', 'commit in up to ten steps')
    .addHelpText('after', examples('compact shop.orders', 'compact shop.orders --z-order-by store_id,order_ts'))
    .action(async (name: string, { filter, engine, master, jars, sparkConf, ...flags }: Flags) => {
      const spark = sparkOptions(context, { engine, master, jars, sparkConf });
      const options = given({ ...flags, rowFilter: filter, ...jobOptions(context, flags) });
      const report = spark
        ? await (await import('../../spark/compact.js')).compactOnSpark(await context.catalog(), name, options, spark)
        : await (await context.loadTable(name)).maintenance.compact(options);
      await context.printResult(report, describeRewrite(report, 'data file'));
    });
}
