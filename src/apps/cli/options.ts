// Options and parsers that several commands share.
import { type Command, InvalidArgumentError, Option } from 'commander';
import type { SnapshotChoice } from '../../engine/read/choose-snapshot.js';
import { ValidationError } from '../../support/errors.js';
import { parseTime } from './times.js';

/** Ends the command with status 2. */
export class UsageError extends ValidationError {}

export interface ReadFlags {
  readonly relocate?: { readonly from: string; readonly to: string };
}

export interface WriteFlags {
  readonly branch?: string;
  readonly effectiveAt?: Date;
  readonly idempotencyKey?: string;
  readonly snapshotProperty?: Record<string, string>;
}

/** For `addHelpText('after', ...)`. Each line is what follows `icecore`. */
export function examples(...lines: string[]): string {
  return `\nExamples:\n${lines.map((line) => `  icecore ${line}`).join('\n')}`;
}

/** The TABLE argument of a command that only reads, for `context.readTable`. */
export function readsTable(command: Command): Command {
  return command
    .argument('<table>', 'namespace.table, or the path of a metadata file or table folder')
    .option('--relocate <from=to>', 'replace a prefix of the paths in a table that was moved', parseRelocation);
}

/** The TABLE argument of a command that writes, for `context.loadTable`. */
export function changesTable(command: Command): Command {
  return command.argument('<table>', 'namespace.table');
}

/** `--snapshot-id`, `--as-of` and `--ref`, for `snapshotChoice`. */
export function choosesSnapshot(command: Command): Command {
  return command
    .addOption(new Option('--snapshot-id <id>', 'read this snapshot').argParser(parseId).conflicts(['asOf', 'ref']))
    .addOption(
      new Option('--as-of <time>', 'read the table as it was: 2026-08-03T14:30Z, "2h ago", yesterday')
        .argParser(parseTime)
        .conflicts('ref'),
    )
    .option('--ref <name>', 'read this branch or tag');
}

export function snapshotChoice({ snapshotId, asOf, ref }: SnapshotChoice): SnapshotChoice {
  return given({ snapshotId, asOf, ref });
}

/** The options of every write, for `context.writeOptions`. */
export function writesRows(command: Command): Command {
  return command
    .option('--branch <name>', 'write to this branch (default: main)')
    .option('--effective-at <time>', 'the business time from which the change holds', parseTime)
    .option('--idempotency-key <key>', 'do nothing if a write with this key was already committed')
    .option('--snapshot-property <key=value>', "add to the snapshot's summary (repeatable)", parsePairs);
}

/** `--yes`, for `context.confirm`. */
export function confirms(command: Command): Command {
  return command.option('-y, --yes', 'do not ask for confirmation');
}

/** Without the flags that were left out, as the library refuses an option that is written out as `undefined`. */
export function given<T extends object>(options: T): T {
  return Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined)) as T;
}

export function parseId(text: string): bigint {
  if (!/^-?\d+$/.test(text))
    throw new InvalidArgumentError('A snapshot id is a whole number; "icecore log" lists them.');
  return BigInt(text);
}

export function parseCount(text: string): number {
  if (!/^\d{1,15}$/.test(text)) throw new InvalidArgumentError('Write a whole number of 0 or more.');
  return Number(text);
}

/** Splits at the commas outside brackets and quotes. The option may be repeated. */
export function parseList(text: string, earlier: readonly string[] = []): string[] {
  const items = [''];
  let depth = 0;
  for (const [token] of text.matchAll(/"[^"]*"|'[^']*'|./gs)) {
    if (token === '(' || token === '<') depth++;
    else if (token === ')' || token === '>') depth--;
    if (token === ',' && depth <= 0) items.push('');
    else items[items.length - 1] += token;
  }
  if (items.some((item) => item.trim() === '')) throw new InvalidArgumentError('An item of the list is empty.');
  return [...earlier, ...items.map((item) => item.trim())];
}

/** One `key=value`. The option may be repeated. */
export function parsePairs(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const at = text.indexOf('=');
  if (at < 1) throw new InvalidArgumentError('Write it as name=value.');
  return { ...earlier, [text.slice(0, at)]: text.slice(at + 1) };
}

export function parseRelocation(text: string): ReadFlags['relocate'] {
  // A path may hold "=" itself, so one that is followed by the start of a location wins.
  const match = /^(.+?)=((?:\.{0,2}\/|[a-z][a-z\d]*:[/\\]).*)$/is.exec(text) ?? /^(.+?)=(.+)$/s.exec(text);
  if (!match) throw new InvalidArgumentError('Write it as FROM=TO, such as s3://bucket/orders=./orders.');
  return { from: match[1], to: match[2] };
}
