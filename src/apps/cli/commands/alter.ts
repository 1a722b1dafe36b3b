import { type Command, InvalidArgumentError } from 'commander';
import type { Alteration } from '../alterations.js';
import type { Context } from '../context.js';
import { changesTable, confirms, examples, parsePairs, UsageError } from '../options.js';

const FLAGS = [
  ['add-column', '<definition>', 'such as "country string" or "address.zip string"'],
  ['drop-column', '<column>', 'earlier snapshots keep its values'],
  ['rename-column', '<column=name>', 'give a column another name'],
  ['widen-column', '<column=type>', 'int to long, float to double, or a decimal to more digits'],
  ['make-optional', '<column>', 'allow null'],
  ['move-first', '<column>', 'put a column first'],
  ['move-after', '<column=other>', 'put a column after another'],
  ['doc', '<column=text>', 'describe a column'],
  ['set-default', '<column=value>', 'for new rows that leave it out (format version 3)'],
  ['drop-default', '<column>', 'remove that value'],
  ['key', '<columns>', 'the columns that identify a row; "" for none'],
  ['add-partition', '<term>', 'partition new files by it, such as "day(order_ts)"'],
  ['drop-partition', '<field>', 'by its name or its term'],
  ['rename-partition', '<field=name>', 'give a partition field another name'],
  ['sort-by', '<terms>', 'the order of new files, such as "store_id, order_ts desc"; "" for none'],
  ['set-property', '<key=value>', 'set a table property'],
  ['remove-property', '<key>', 'remove one'],
  ['format-version', '<n>', 'upgrade the format; there is no way back'],
];

export function define(command: Command, context: Context): void {
  const alterations: Alteration[] = [];
  for (const [flag, shape, help] of FLAGS) {
    command.option(`--${flag} ${shape}`, help, (text: string) => {
      if (flag === 'format-version' && !/^[123]$/.test(text)) throw new InvalidArgumentError('It is 1, 2 or 3.');
      const [name, value] = shape.includes('=') ? Object.entries(parsePairs(text))[0] : [text, ''];
      // The upgrade comes first, as the other changes may need it.
      alterations[flag === 'format-version' ? 'unshift' : 'push']({ flag, name, value });
    });
  }
  confirms(changesTable(command))
    .summary("change a table's schema, partitioning, sort order or properties")
    .description('Changes a table, in the order of the flags and in one commit. Flags repeat. No data is rewritten.')
    .addHelpText(
      'after',
      examples(
        'alter shop.stores --add-column "country string" --rename-column name=store_name',
        'alter shop.orders --drop-partition order_ts_day --add-partition "hour(order_ts)"',
        'alter shop.orders --sort-by "order_ts desc" --set-property write.delete.mode=merge-on-read',
      ),
    )
    .action(async (name: string, flags: { yes?: boolean }) => {
      if (alterations.length === 0) throw new UsageError('Say what to change. "icecore alter --help" lists the flags.');
      const table = await context.loadTable(name);
      const before = table.metadataLocation;
      const { applyAlterations } = await import('../alterations.js');
      const { describeTable } = await import('../describe-table.js');
      const losses = alterations.flatMap(({ flag, name: target }) => {
        if (flag === 'drop-column') return [`drop the column ${target} of ${name} for good`];
        const isUpgrade = flag === 'format-version' && Number(target) > table.metadata.formatVersion;
        return isUpgrade ? [`upgrade ${name} to format version ${target}, which older engines cannot read`] : [];
      });
      await table.transaction(async (transaction) => {
        await applyAlterations(transaction, alterations);
        if (losses.length > 0) await context.confirm(losses.join(', and '), flags);
      });
      const changed = table.metadataLocation !== before;
      const text = changed ? `Altered table: ${name}\n\n${describeTable(table)}` : `${name} is already so.`;
      await context.printResult({ table: table.name, changed, metadataLocation: table.metadataLocation }, text);
    });
}
