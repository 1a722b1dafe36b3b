import type { TableHandle } from '../../engine/change/commit/table-handle.js';
import type { TableState } from '../../engine/metadata/model.js';
import { parseTimestamp } from '../../spec/temporal.js';
import { toEpochMillis } from '../../spec/values.js';
import { durationMillis } from '../../support/durations.js';
import { ValidationError } from '../../support/errors.js';
import { checkChoice, checkOptions, describeValue } from '../../support/options.js';

export interface MaintenanceProgress {
  /** What is being counted, such as `rewriting files`. */
  readonly step: string;
  readonly done: number;
  readonly total: number;
}

/** What every maintenance job takes. */
export interface MaintenanceOptions {
  /** Reports what the job would do, and changes nothing. */
  readonly dryRun?: boolean;
  readonly signal?: AbortSignal;
  readonly onProgress?: (progress: MaintenanceProgress) => void;
}

/** `more` are the job's own options, and `neverEmpty` those of them that may not be `undefined` written out. */
export function checkJobOptions(
  call: string,
  options: MaintenanceOptions,
  more: readonly string[] = [],
  neverEmpty: readonly string[] = [],
): void {
  checkOptions(call, options, ['dryRun', 'signal', 'onProgress', ...more], neverEmpty);
  checkChoice('dryRun', options.dryRun, [true, false]);
  if (options.onProgress !== undefined && typeof options.onProgress !== 'function')
    throw new ValidationError('onProgress must be a function.');
}

export function checkCount(name: string, value: number | undefined): void {
  if (value === undefined || (Number.isSafeInteger(value) && value >= 1)) return;
  throw new ValidationError(`${name} is ${describeValue(value)}. Give a whole number of 1 or more.`);
}

export function checkNames(name: string, value: readonly string[] | undefined): void {
  if (value === undefined || (Array.isArray(value) && value.every((item) => typeof item === 'string'))) return;
  throw new ValidationError(`${name} is ${describeValue(value)}. Give an array of strings.`);
}

/** A dry run may also look at a table that cannot be written to. */
export function freshState(handle: TableHandle, { dryRun }: MaintenanceOptions): Promise<TableState> {
  return dryRun ? handle.refresh() : handle.refreshForWrite();
}

/** The time that an `olderThan` names. A bare number is refused, as it could be an age or a time. */
export function cutoffOf(olderThan: Date | string): number {
  const age = typeof olderThan === 'string' ? durationMillis(olderThan) : undefined;
  if (age !== undefined) return Date.now() - age;
  if (olderThan instanceof Date || (typeof olderThan === 'string' && parseTimestamp(olderThan)))
    return toEpochMillis('olderThan', olderThan);
  throw new ValidationError(
    `olderThan is ${describeValue(olderThan)}. Give a Date, an ISO time, or a duration such as '7d', '12h' or '30m'.`,
  );
}
