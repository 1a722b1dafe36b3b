// Ranges, keys and refs, as the history commands take them.
import { type Command, Option } from 'commander';
import type { Table } from '../../api/table.js';
import type { SnapshotChoice } from '../../engine/read/choose-snapshot.js';
import type { HistoryPoint, HistoryRange } from '../../features/history/range.js';
import type { BranchOptions } from '../../features/history/refs.js';
import type { Context } from './context.js';
import {
  given,
  parseId,
  parseList,
  parsePairs,
  type ReadFlags,
  readsTable,
  snapshotChoice,
  UsageError,
} from './options.js';
import { parseDuration, parseTime } from './times.js';

export interface RangeFlags extends ReadFlags {
  readonly from?: string;
  readonly to?: string;
  readonly key?: string[];
  readonly columnName?: Record<string, string>;
}

type RangeOptions = HistoryRange & { readonly key?: string[]; readonly columnNames?: Record<string, string> };

export function readsRange(command: Command, defaultFrom: string): Command {
  return readsTable(command)
    .option('--from <point>', `after this snapshot id, branch, tag or time (default: ${defaultFrom})`)
    .option('--to <point>', 'up to and including this one (default: main)')
    .option('--key <columns>', "the columns that identify a row (default: the table's identifier fields)", parseList)
    .option(
      '--column-name <old=new>',
      'rename an added column that clashes with one of the table (repeatable)',
      parsePairs,
    );
}

/** A ref's name comes first, then a snapshot id, then a time. What is none of these is reported as an unknown ref. */
export function pointOf(table: Table, word: string): HistoryPoint {
  if (table.metadata.refs.has(word)) return word;
  if (/^-?\d+$/.test(word)) return BigInt(word);
  try {
    return parseTime(word);
  } catch {
    return word;
  }
}

export function rangeOptions(table: Table, { from, to, key, columnName }: RangeFlags): RangeOptions {
  const [start, end] = [from, to].map((word) => (word === undefined ? undefined : pointOf(table, word)));
  return given({ from: start, to: end, key, columnNames: columnName });
}

export interface RefFlags extends SnapshotChoice {
  readonly replace?: boolean;
  readonly remove?: boolean;
  readonly allowIntermediate?: boolean;
  readonly maxRefAge?: number;
  readonly maxSnapshotAge?: number;
  readonly minSnapshotsToKeep?: number;
}

export const REF_SETTINGS = [
  'snapshotId',
  'asOf',
  'ref',
  'replace',
  'maxRefAge',
  'maxSnapshotAge',
  'minSnapshotsToKeep',
];

export function managesRef(command: Command, type: 'tag' | 'branch'): Command {
  return readsTable(command)
    .argument('[name]', `the ${type} to create or change; without it, all are listed`)
    .addOption(new Option('--snapshot-id <id>', 'point to this snapshot').argParser(parseId).conflicts(['asOf', 'ref']))
    .addOption(new Option('--as-of <time>', 'point to what was current then').argParser(parseTime).conflicts('ref'))
    .option('--ref <name>', 'point to where this branch or tag does (default: main)')
    .option('--allow-intermediate', 'accept a snapshot that is only a step within a commit')
    .option('--max-ref-age <duration>', `let expiry remove the ${type} once its snapshot is this old`, parseDuration)
    .option('--replace', `move a ${type} that exists, or change its retention`)
    .addOption(
      new Option('--remove', `remove the ${type}; its snapshots stay until they expire`).conflicts(REF_SETTINGS),
    );
}

export function refOptions(flags: RefFlags): BranchOptions {
  return given({
    ...snapshotChoice(flags),
    allowIntermediate: flags.allowIntermediate,
    maxRefAgeMs: flags.maxRefAge,
    maxSnapshotAgeMs: flags.maxSnapshotAge,
    minSnapshotsToKeep: flags.minSnapshotsToKeep,
  });
}

export async function listRefs(
  context: Context,
  word: string,
  type: 'tag' | 'branch',
  flags: ReadFlags,
): Promise<void> {
  if (Object.keys(flags).some((flag) => flag !== 'relocate')) throw new UsageError(`Name the ${type} after the table.`);
  const { refs } = (await context.readTable(word, flags)).metadata;

  await context.printRecords(
    [...refs]
      .filter(([, ref]) => ref.type === type)
      .map(([name, ref]) => ({
        name,
        snapshotId: ref.snapshotId,
        maxRefAgeMs: ref.maxRefAgeMs ?? null,
        ...(type === 'branch' && {
          maxSnapshotAgeMs: ref.maxSnapshotAgeMs ?? null,
          minSnapshotsToKeep: ref.minSnapshotsToKeep ?? null,
        }),
      })),
  );
}

/** Says where a ref stands after a change. `wayBack` tells how to take the change back. */
export function printRef(context: Context, table: Table, name: string, previous?: bigint, wayBack = ''): Promise<void> {
  const snapshotId = table.metadata.refs.get(name)?.snapshotId ?? null;
  const was = previous === undefined || previous === snapshotId ? '' : ` It was at ${previous}.${wayBack}`;
  const text = snapshotId === null ? `Removed "${name}".` : `"${name}" is at snapshot ${snapshotId}.`;
  return context.printResult({ name, snapshotId, previousSnapshotId: previous ?? null }, text + was);
}
