import { type Command, Option } from 'commander';
import { NoSuchTableError } from '../../../support/errors.js';
import type { Context } from '../context.js';
import { isLocation } from '../open.js';
import { examples } from '../options.js';

export function define(command: Command, context: Context): void {
  command
    .description('describe a table or a namespace')
    .argument('<identifier>', 'a namespace, namespace.table, or the path of a metadata file or table folder')
    .addOption(
      new Option('--entity <kind>', 'what the name stands for').choices(['any', 'namespace', 'table']).default('any'),
    )
    .addHelpText('after', examples('describe shop.orders', 'describe --entity namespace shop'))
    .action(async (name: string, { entity }: { entity: string }) => {
      const { describeTable, printProperties } = await import('../describe-table.js');
      const { metadataToText } = await import('../../../spec/metadata-json.js');
      const { parseJson } = await import('../../../support/json.js');
      const printNamespace = async () =>
        printProperties(context, await (await context.catalog()).loadNamespaceProperties(name));
      const isNamespace = async () => (await context.catalog()).namespaceExists(name);
      const isWord = !/[./\\]/.test(name);
      if (entity === 'namespace' || (entity === 'any' && isWord && (!isLocation(name) || (await isNamespace())))) {
        return printNamespace();
      }
      const table = await context.readTable(name).catch(async (error) => {
        const mayBeNamespace = entity === 'any' && error instanceof NoSuchTableError && !isLocation(name);
        if (!(mayBeNamespace && (await isNamespace()))) throw error;
      });
      if (!table) return printNamespace();
      const result = {
        identifier: isLocation(name) ? [name] : name.split('.'),
        metadata_location: table.metadataLocation,
        metadata: parseJson(metadataToText(table.metadata)),
      };
      await context.printResult(result, describeTable(table));
    });
}
