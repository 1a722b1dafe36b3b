// The properties that Java parses when it plans, reads or commits. It trims none, and fails on any that it cannot parse.
import { ValidationError } from '../../support/errors.js';
import { describeValue, ownValue } from '../../support/options.js';
import { NAME_MAPPING_PROPERTY } from '../name-mapping.js';
import { checkNameMapping } from './check-name-mapping.js';
import { checkJsonLimits, MAX_INT } from './limits.js';

type Properties = Readonly<Record<string, string>>;
type Range = readonly [least: bigint, most: bigint];

const INT_MAX = BigInt(MAX_INT);
const LONG_MAX = 2n ** 63n - 1n;
const INT: Range = [-INT_MAX - 1n, INT_MAX];
const LONG: Range = [-LONG_MAX - 1n, LONG_MAX];
const COUNT: Range = [0n, INT_MAX];
const POSITIVE_INT: Range = [1n, INT_MAX];

const RANGES: Readonly<Record<string, Range>> = {
  'read.split.target-size': [1n, LONG_MAX],
  'read.split.metadata-target-size': [1n, LONG_MAX],
  'read.split.planning-lookback': POSITIVE_INT,
  'read.split.open-file-cost': [0n, LONG_MAX],
  'read.parquet.vectorization.batch-size': POSITIVE_INT,
  'read.orc.vectorization.batch-size': POSITIVE_INT,
  'commit.retry.num-retries': COUNT,
  'commit.retry.min-wait-ms': COUNT,
  'commit.retry.max-wait-ms': COUNT,
  'commit.retry.total-timeout-ms': COUNT,
  'commit.manifest.target-size-bytes': LONG,
  'commit.manifest.min-count-to-merge': INT,
  'write.target-file-size-bytes': LONG,
  'write.delete.target-file-size-bytes': LONG,
  'write.parquet.row-group-size-bytes': INT,
  'write.parquet.page-size-bytes': INT,
  'write.parquet.page-row-limit': INT,
  'write.parquet.dict-size-bytes': INT,
  'write.parquet.bloom-filter-max-bytes': INT,
  'write.metadata.previous-versions-max': INT,
  'write.metadata.metrics.max-inferred-column-defaults': INT,
  'write.summary.partition-limit': INT,
  'history.expire.max-snapshot-age-ms': LONG,
  'history.expire.min-snapshots-to-keep': INT,
  'history.expire.max-ref-age-ms': LONG,
  'version.history.num-entries': POSITIVE_INT,
};

/** Those that icecore reads without the white space around them. */
const TRIMMED =
  /^(write\.(metadata\.metrics\.|(\w+\.)(compression-codec|mode|isolation-level)$|object-storage\.partitioned-paths$)|(write\.[\w.-]+|commit\.[\w-]+|gc)\.enabled$)/;

export function hasStraySpace(key: string, value: string): boolean {
  return value !== value.trim() && (Object.hasOwn(RANGES, key) || TRIMMED.test(key));
}

export function checkLoadableProperties(updates: Properties, before: Properties): void {
  checkJsonLimits(updates);
  for (const [key, value] of Object.entries(updates)) {
    if (ownValue(before, key) === value) continue;
    if (key === NAME_MAPPING_PROPERTY) checkNameMapping(value);
    const range = ownValue(RANGES, key);
    const text = value.trim();
    if (!range || (/^[+-]?\d{1,30}$/.test(text) && BigInt(text) >= range[0] && BigInt(text) <= range[1])) continue;
    const bounds = range[0] < 0n ? `of at most ${range[1]}` : `from ${range[0]} to ${range[1]}`;
    throw new ValidationError(`The property ${key} must be a whole number ${bounds}, not ${describeValue(value)}.`);
  }
}
