import type { Command } from 'commander';
import type { Context } from '../context.js';
import { shellWord } from '../flag-words.js';
import { examples, type ReadFlags, readsTable } from '../options.js';

export function define(command: Command, context: Context): void {
  readsTable(command)
    .description('say what would make a table faster or smaller')
    .addHelpText('after', examples('health shop.orders', 'health shop.orders --output json'))
    .action(async (name: string, flags: ReadFlags) => {
      const report = await (await context.readTable(name, flags)).maintenance.health({ signal: context.signal });
      const lines = report.checks.flatMap((check) => [
        `${check.ok ? 'ok  ' : 'due '} ${check.name.padEnd(14)} ${check.summary}`,
        ...(check.command ? [`${' '.repeat(20)}${check.command} ${shellWord(name)}`] : []),
      ]);
      if (['text', 'json', 'jsonl'].includes(context.options.output))
        await context.printResult(report, lines.join('\n'));
      else await context.printRecords(report.checks);
    });
}
