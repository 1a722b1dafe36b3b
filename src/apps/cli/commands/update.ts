import type { Command } from 'commander';
import type { Table } from '../../../api/table.js';
import { InvalidDataError } from '../../../support/errors.js';
import type { Context } from '../context.js';
import { examples, parseList, parsePairs, UsageError } from '../options.js';
import { changesRows, filterOf, printChange, printMatches, type RowChangeFlags } from '../row-changes.js';

interface Flags extends RowChangeFlags {
  readonly set?: Record<string, string>;
  readonly setNull?: string[];
}

export function define(command: Command, context: Context): void {
  changesRows(command)
    .description('give new values to the rows that match a filter')
    .option('--set <column=value>', 'a value, without quotes; JSON for a nested column (repeatable)', parsePairs)
    .option('--set-null <columns>', 'columns to make null', parseList)
    .addHelpText('after', examples(`update shop.products --filter "product_id = 'P002'" --set unit_cost=0.68`))
    .action(async (name: string, flags: Flags) => {
      const filter = filterOf(flags);
      if (!flags.set && !flags.setNull) throw new UsageError('Say what changes with --set column=value or --set-null.');
      const table = await context.loadTable(name);
      const changes = await changesOf(table, flags);
      if (flags.dryRun) return printMatches(context, table, flags);
      await printChange(context, table, await table.update(filter, changes, context.writeOptions(flags, 'Updating')));
    });
}

async function changesOf(table: Table, { set = {}, setNull = [] }: Flags): Promise<Record<string, unknown>> {
  const { parseValue } = await import('../column-syntax.js');
  const { requirePath } = await import('../../../spec/schema.js');
  const values = Object.entries(set).map(([column, text]) => {
    if (setNull.includes(column)) throw new UsageError(`"${column}" is in both --set and --set-null.`);
    try {
      return [column, parseValue(text, requirePath(table.schema(), [column])[0].type)];
    } catch (error) {
      if (!(error instanceof InvalidDataError)) throw error;
      // The advice that follows is about the flags of import.
      throw new InvalidDataError(`--set ${column}: ${error.message.replace(/\. Mend it, .*/, '')}.`);
    }
  });
  return Object.fromEntries([...values, ...setNull.map((column) => [column, null])]);
}
