import type { Command } from 'commander';
import type { SnapshotChoice } from '../../../engine/read/choose-snapshot.js';
import type { Context } from '../context.js';
import { choosesSnapshot, examples, type ReadFlags, readsTable, snapshotChoice } from '../options.js';

export function define(command: Command, context: Context): void {
  choosesSnapshot(readsTable(command))
    .description("print a table's columns")
    .addHelpText('after', examples('schema shop.orders', 'schema shop.orders --as-of yesterday --output json'))
    .action(async (name: string, flags: ReadFlags & SnapshotChoice) => {
      const table = await context.readTable(name, flags);
      const { chooseSnapshot } = await import('../../../engine/read/choose-snapshot.js');
      const { schemaOfSnapshot } = await import('../../../spec/table-metadata.js');
      const { schemaToJson } = await import('../../../spec/schema-json.js');
      const { asJson, schemaLines } = await import('../describe-table.js');
      const { snapshot, isPast } = chooseSnapshot(table.metadata, snapshotChoice(flags));
      const schema = snapshot && isPast ? schemaOfSnapshot(table.metadata, snapshot) : table.schema();
      await context.printResult(asJson(schemaToJson(schema)), schemaLines(schema).join('\n'));
    });
}
