import type { Command } from 'commander';
import type { Catalog } from '../../../api/catalog.js';
import { IcebergError } from '../../../support/errors.js';
import type { Context } from '../context.js';
import { filesAndBytes, type JobFlags, jobOptions, runsJob } from '../maintenance.js';
import { examples, given, UsageError } from '../options.js';
import { printable } from '../terminal.js';

interface Flags extends JobFlags {
  readonly from?: string;
  readonly to?: string;
  readonly metadataLocation?: string;
}

async function* namesIn(catalog: Catalog, parent?: string[]): AsyncGenerator<string[]> {
  for (const namespace of await catalog.listNamespaces(parent)) {
    yield* await catalog.listTables(namespace);
    yield* await catalog.listViews(namespace);
    yield* namesIn(catalog, namespace);
  }
}

export function define(command: Command, context: Context): void {
  runsJob(command)
    .description('make a moved or copied table or warehouse work at its new place')
    .argument('[table]', 'namespace.table (default: every table and view in the catalog)')
    .option('--from <prefix>', 'the prefix that the metadata records (found by itself for a local warehouse)')
    .option('--to <prefix>', 'where those files are now')
    .option('--metadata-location <file>', 'add the table to the catalog, from this metadata file at its new place')
    .addHelpText(
      'after',
      examples('relocate --warehouse ./copy', 'relocate shop.orders --from s3://old/orders --to s3://new/orders'),
    )
    .action(async (name: string | undefined, flags: Flags) => {
      if (!flags.from !== !flags.to) throw new UsageError('--from and --to go together.');
      if (flags.metadataLocation && !name) throw new UsageError('--metadata-location needs the name of a table.');
      const catalog = await context.catalog();
      const reports = [];
      for await (const identifier of name ? [[name]] : namesIn(catalog)) {
        const table = identifier.join('.');
        try {
          const options = given({ ...flags, ...jobOptions(context, flags) });
          reports.push({ table, ...(await catalog.relocateTable(name ?? identifier, options)) });
        } catch (error) {
          // One table that cannot be mended must not hold up the rest of a warehouse.
          if (name || context.signal.aborted || !(error instanceof IcebergError)) throw error;
          context.notice(`${table}: ${error.message}`);
          context.exitStatus = 1;
        }
      }
      if (context.options.output !== 'text') return context.printRecords(reports);
      for (const { table, dryRun, from, to, filesWritten, bytesWritten } of reports) {
        const moved = `${dryRun ? 'Would relocate' : 'Relocated'} ${table} from ${from} to ${to}, writing ${filesAndBytes(filesWritten, bytesWritten)}.`;
        await context.print(printable(from ? moved : `${table} is already in its place.`));
      }
    });
}
