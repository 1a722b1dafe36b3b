// What a manifest list says of its manifests, and a snapshot's summary of them all, against their entries.
import { type DataFile, isDeletionVector, type ManifestEntry, type ManifestFile } from '../../engine/metadata/model.js';
import { isLive } from '../../engine/metadata/walk.js';
import { datumFromBytes } from '../../spec/datum.js';
import { wrappedTruncations } from '../../spec/partition-limits.js';
import type { Snapshot } from '../../spec/snapshot.js';
import { partitionFields, specById, type TableMetadata } from '../../spec/table-metadata.js';
import type { Transform } from '../../spec/transforms.js';
import type { IcebergType } from '../../spec/types.js';
import { ValueRange } from './value-range.js';

/** All that is kept of a manifest, so that it is read once however many snapshots list it. */
export interface ManifestDigest {
  readonly size: number;
  readonly counts: Readonly<Record<string, number>>;
  /** Of its live files, under the keys of a snapshot's summary. */
  readonly totals: Readonly<Record<string, number>>;
  readonly lowestSequenceNumber: number;
  readonly highestSequenceNumber: number;
  readonly partitions: readonly ValueRange[];
}

const STATUSES = ['added', 'existing', 'deleted'] as const;

const rowsOf = (content: DataFile['content']) => (file: DataFile) => (file.content === content ? file.recordCount : 0);
const TOTALS: Readonly<Record<string, (file: DataFile) => number>> = {
  'total-data-files': (file) => Number(file.content === 'data'),
  'total-delete-files': (file) => Number(file.content !== 'data'),
  'total-records': rowsOf('data'),
  'total-position-deletes': rowsOf('position-deletes'),
  'total-equality-deletes': rowsOf('equality-deletes'),
  // Writers disagree on what a deletion vector adds to the size, which then is left unchecked.
  'total-files-size': (file) => (isDeletionVector(file) ? Number.NaN : file.fileSizeInBytes),
};

function sum<T>(items: readonly T[], measure: (item: T) => number): number {
  return items.reduce((total, item) => total + measure(item), 0);
}

export function digestOf(size: number, entries: readonly ManifestEntry[]): ManifestDigest {
  const live = entries.filter(isLive);
  const counts: Record<string, number> = {};
  for (const status of STATUSES) {
    const having = entries.filter((entry) => entry.status === status);
    counts[`${status}Files`] = having.length;
    counts[`${status}Rows`] = sum(having, ({ file }) => file.recordCount);
  }
  const partitions: ValueRange[] = [];
  for (const { file } of live) {
    file.partition.forEach((value, index) => {
      partitions[index] ??= new ValueRange();
      partitions[index].add(value);
    });
  }
  const totals = Object.entries(TOTALS).map(([key, measure]) => [key, sum(live, ({ file }) => measure(file))]);
  return {
    size,
    counts,
    totals: Object.fromEntries(totals),
    lowestSequenceNumber: live.reduce((lowest, entry) => Math.min(lowest, entry.sequenceNumber), Infinity),
    highestSequenceNumber: live.reduce((highest, entry) => Math.max(highest, entry.sequenceNumber), 0),
    partitions,
  };
}

export function* manifestFaults(
  metadata: TableMetadata,
  manifest: ManifestFile,
  digest: ManifestDigest,
): Generator<string> {
  const listed = 'where the manifest list says';
  if (digest.size !== manifest.manifestLength) yield `has ${digest.size} bytes, ${listed} ${manifest.manifestLength}`;
  for (const status of STATUSES) {
    for (const unit of ['Files', 'Rows'] as const) {
      const [found, said] = [digest.counts[status + unit], manifest[`${status}${unit}Count`]];
      if (said !== undefined && said !== found) yield `has ${found} ${status} ${unit.toLowerCase()}, ${listed} ${said}`;
    }
  }
  const { lowestSequenceNumber: lowest, highestSequenceNumber: highest } = digest;
  if (lowest < manifest.minSequenceNumber)
    yield `has a file of sequence number ${lowest}, ${listed} that the lowest is ${manifest.minSequenceNumber}`;
  if (highest > manifest.sequenceNumber)
    yield `has a file of sequence number ${highest}, above its own of ${manifest.sequenceNumber}`;
  const spec = specById(metadata, manifest.partitionSpecId);
  const fields = partitionFields(metadata, spec);
  for (const [index, { name, type }] of fields.entries()) {
    const [summary, range] = [manifest.partitions?.[index], digest.partitions[index]];
    if (!summary || !range) continue;
    const isCovered =
      (range.liesWithin(type, summary.lowerBound, summary.upperBound) ||
        isExactOfWrapped(spec.fields[index].transform, type, summary.lowerBound)) &&
      (range.nulls === 0 || summary.containsNull) &&
      (range.nans === 0 || summary.containsNan !== false);
    if (!isCovered) yield `has values of the partition field "${name}" that its summary in the manifest list rules out`;
  }
}

/** A summary has room for a truncated decimal that wrapped around in its entry. */
function isExactOfWrapped(transform: Transform, type: IcebergType, bound: Uint8Array | undefined): boolean {
  if (transform.kind !== 'truncate' || type.kind !== 'decimal' || !bound) return false;
  return wrappedTruncations(type, transform.width).some(({ exact }) => exact === datumFromBytes(type, bound));
}

export function* totalFaults(snapshot: Snapshot, digests: readonly ManifestDigest[]): Generator<string> {
  for (const key of Object.keys(TOTALS)) {
    const [found, said] = [sum(digests, ({ totals }) => totals[key]), snapshot.summary[key]];
    if (said !== undefined && !Number.isNaN(found) && Number(said) !== found)
      yield `gives snapshot ${snapshot.snapshotId} a ${key} of ${said}, where its manifests add up to ${found}`;
  }
}
