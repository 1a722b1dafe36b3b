// The flags that choose rows and columns, for the commands that read them.
import { type Command, Option } from 'commander';
import type { Scan } from '../../api/scan.js';
import type { SnapshotChoice } from '../../engine/read/choose-snapshot.js';
import type { Context } from './context.js';
import {
  choosesSnapshot,
  given,
  parseCount,
  parseList,
  type ReadFlags,
  readsTable,
  snapshotChoice,
} from './options.js';

export interface ScanFlags extends ReadFlags, SnapshotChoice {
  readonly filter?: string;
  readonly select?: string[];
  readonly limit?: number;
  readonly schema?: 'current' | 'snapshot';
  readonly ignoreCase?: boolean;
}

export function scansTable(command: Command): Command {
  return choosesSnapshot(readsTable(command))
    .option('--filter <filter>', `only the rows that match, such as "price > 2 AND store IN ('S01', 'S02')"`)
    .option('--select <columns>', 'only these columns, separated by commas', parseList)
    .option('--limit <n>', 'at most this many rows', parseCount)
    .addOption(
      new Option('--schema <which>', 'the columns that a past snapshot is read with').choices(['snapshot', 'current']),
    )
    .option('--ignore-case', 'match column names in any case');
}

export async function openScan(context: Context, name: string, flags: ScanFlags): Promise<Scan<unknown>> {
  const table = await context.readTable(name, flags);
  const options = given({
    ...snapshotChoice(flags),
    rowFilter: flags.filter,
    selectedFields: flags.select,
    limit: flags.limit,
    caseSensitive: !flags.ignoreCase,
  });
  if (flags.schema === 'snapshot') return table.scan({ ...options, schema: 'snapshot' });
  return table.scan({ ...options, schema: flags.schema });
}
