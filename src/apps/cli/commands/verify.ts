import type { Command } from 'commander';
import type { Context } from '../context.js';
import { examples, type ReadFlags, readsTable } from '../options.js';
import { counted } from '../output/readable.js';
import { printable } from '../terminal.js';

export function define(command: Command, context: Context): void {
  readsTable(command)
    .description("check that a table's files agree with each other; exits with 1 if not")
    .option('--deep', 'also read every data and delete file, and check it against its metrics and partition')
    .addHelpText('after', examples('verify shop.orders', 'verify shop.orders --deep --output json'))
    .action(async (name: string, flags: ReadFlags & { readonly deep?: boolean }) => {
      const table = await context.readTable(name, flags);
      const result = await table.verify({ deep: flags.deep });
      const { ok, problems, checked } = result;
      if (!ok) context.exitStatus = 1;
      if (['csv', 'parquet', 'arrow'].includes(context.options.output))
        return context.printRecords(problems, ['file', 'link', 'message']);
      const scope = `${counted(checked.snapshots, 'snapshot')}, ${counted(checked.manifests, 'manifest')} and ${counted(checked.files, 'file')}`;
      const verdict = `${ok ? 'No problems' : counted(problems.length, 'problem')} in ${scope}.`;
      const depth = flags.deep ? '' : ' The rows were not read; --deep reads them.';
      await context.printResult(
        result,
        [...problems.map(({ message }) => printable(message)), verdict + depth].join('\n'),
      );
    });
}
