import { PreciseDate } from '../../spec/precise-date.js';
import { EFFECTIVE_AT, IDEMPOTENCY_KEY, INTERMEDIATE, MERGE_KEY } from '../../spec/snapshot.js';
import { branchHead, type TableMetadata } from '../../spec/table-metadata.js';
import { booleanProperty, type PropertyValues, toProperties } from '../../spec/table-properties.js';
import { parseTimestamp } from '../../spec/temporal.js';
import { toEpochMillis } from '../../spec/values.js';
import { ValidationError } from '../../support/errors.js';
import { checkOptions, describeValue } from '../../support/options.js';
import type { WriteProgress } from '../files/file-sink.js';
import type { SnapshotTarget } from './commit/snapshot-producer.js';
import { isComputedSummaryKey } from './commit/summary.js';

/** What every write takes. */
export interface WriteOptions {
  /** A branch that exists. The default is `main`. */
  readonly branch?: string;
  /** Added to the snapshot's summary. */
  readonly snapshotProperties?: PropertyValues;
  /** A write whose key the table knows is not repeated, and resolves to the snapshot that it made. */
  readonly idempotencyKey?: string;
  /** The business time from which the change holds, for `versions` and `joinAsOf`. Text without an offset is UTC. */
  readonly effectiveAt?: Date | string;
  readonly signal?: AbortSignal;
  readonly onProgress?: (progress: WriteProgress) => void;
}

const WRITE_OPTIONS = ['branch', 'snapshotProperties', 'idempotencyKey', 'effectiveAt', 'signal', 'onProgress'];

/** `more` are the call's own options. */
export function checkWriteOptions(call: string, options: WriteOptions, more: readonly string[] = []): void {
  checkOptions(call, options, [...WRITE_OPTIONS, ...more], ['rowFilter']);
  const { idempotencyKey: key, onProgress } = options;
  if (key !== undefined && (typeof key !== 'string' || key === '')) {
    throw new ValidationError(`The idempotencyKey is ${describeValue(key)}. Give a string that is not empty.`);
  }
  if (onProgress !== undefined && typeof onProgress !== 'function')
    throw new ValidationError('onProgress must be a function.');
}

/** Also refuses an unknown branch, before any file is written. */
export function targetOf(
  metadata: TableMetadata,
  { branch, snapshotProperties = {}, effectiveAt }: WriteOptions,
): SnapshotTarget {
  branchHead(metadata, branch);
  const properties = toProperties('snapshotProperties', snapshotProperties);
  const reserved = Object.keys(properties).find(
    (key) => isComputedSummaryKey(key) || [INTERMEDIATE, IDEMPOTENCY_KEY, EFFECTIVE_AT, MERGE_KEY].includes(key),
  );
  if (reserved) throw new ValidationError(`"${reserved}" in snapshotProperties is a key that icecore sets itself.`);
  if (effectiveAt !== undefined) properties[EFFECTIVE_AT] = effectiveTime(effectiveAt);
  return {
    branch,
    properties,
    isStaged: 'wap.id' in properties && booleanProperty(metadata.properties, 'write.wap.enabled'),
  };
}

function effectiveTime(time: Date | string): string {
  const millis = toEpochMillis('effectiveAt', time);
  const nanos = typeof time === 'string' ? parseTimestamp(time)?.nanos : (time as PreciseDate).epochNanoseconds;
  return (
    nanos !== undefined && nanos % 1_000_000n !== 0n ? PreciseDate.fromEpochNanoseconds(nanos) : new Date(millis)
  ).toISOString();
}
