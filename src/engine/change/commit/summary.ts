import { partitionPath } from '../../../spec/partition-path.js';
import { partitionKey } from '../../../spec/partition-spec.js';
import type { Snapshot } from '../../../spec/snapshot.js';
import { specById, type TableMetadata } from '../../../spec/table-metadata.js';
import { integerProperty } from '../../../spec/table-properties.js';
import { type DataFile, fileIdentity, isDeletionVector, type ManifestFile } from '../../metadata/model.js';

type Measure = (file: DataFile) => number;

const where =
  (test: (file: DataFile) => boolean, measure: Measure = () => 1): Measure =>
  (file) =>
    test(file) ? measure(file) : 0;
const is = (content: DataFile['content']) => (file: DataFile) => file.content === content;
const rows: Measure = (file) => file.recordCount;

/** The spec's keys for what was added, what was removed and the total, with how a file counts toward them. */
// biome-ignore format: a table
const METRICS: readonly [added: string, removed: string, total: string | undefined, Measure][] = [
  ['added-files-size', 'removed-files-size', 'total-files-size', (file) => file.contentSizeInBytes ?? file.fileSizeInBytes],
  ['added-data-files', 'deleted-data-files', 'total-data-files', where(is('data'))],
  ['added-delete-files', 'removed-delete-files', 'total-delete-files', where((file) => file.content !== 'data')],
  ['added-position-delete-files', 'removed-position-delete-files', undefined, where((file) => is('position-deletes')(file) && !isDeletionVector(file))],
  ['added-equality-delete-files', 'removed-equality-delete-files', undefined, where(is('equality-deletes'))],
  ['added-dvs', 'removed-dvs', undefined, where(isDeletionVector)],
  ['added-records', 'deleted-records', 'total-records', where(is('data'), rows)],
  ['added-position-deletes', 'removed-position-deletes', 'total-position-deletes', where(is('position-deletes'), rows)],
  ['added-equality-deletes', 'removed-equality-deletes', 'total-equality-deletes', where(is('equality-deletes'), rows)],
];
// biome-ignore format: in the order that PyIceberg writes them
const TOTALS = [
  'total-data-files', 'total-delete-files', 'total-records', 'total-files-size', 'total-position-deletes', 'total-equality-deletes',
];

export function isComputedSummaryKey(key: string): boolean {
  return key === 'operation' || key === 'changed-partition-count' || METRICS.some((keys) => keys.includes(key));
}

function sum(files: readonly DataFile[], measure: Measure): number {
  return files.reduce((total, file) => total + measure(file), 0);
}

function changesOf(added: readonly DataFile[], removed: readonly DataFile[]): [string, string][] {
  return METRICS.flatMap(([addedKey, removedKey, , measure]): [string, string][] => [
    [addedKey, String(sum(added, measure))],
    [removedKey, String(sum(removed, measure))],
  ]).filter(([, count]) => count !== '0');
}

/** `manifests` are those of the new snapshot. */
export function summaryOf(
  metadata: TableMetadata,
  parent: Snapshot | undefined,
  manifests: readonly ManifestFile[],
  added: readonly DataFile[],
  removed: readonly DataFile[],
): Record<string, string> {
  const live = { data: { files: 0, rows: 0 }, deletes: { files: 0, rows: 0 } };
  for (const each of manifests) {
    live[each.content].files += (each.addedFilesCount ?? 0) + (each.existingFilesCount ?? 0);
    live[each.content].rows += (each.addedRowsCount ?? 0) + (each.existingRowsCount ?? 0);
  }
  // What the manifest list shows is counted afresh, so that another writer's wrong total is not handed on.
  const totals = new Map([
    ['total-data-files', live.data.files],
    ['total-delete-files', live.deletes.files],
    ['total-records', live.data.rows],
  ]);
  for (const [, , key, measure] of METRICS) {
    if (!key || totals.has(key)) continue;
    const isNone = (key.endsWith('-deletes') ? 0 : live.data.files) + live.deletes.files === 0;
    totals.set(
      key,
      isNone ? 0 : (parent ? Number(parent.summary[key]) : 0) + sum(added, measure) - sum(removed, measure),
    );
  }
  const known = TOTALS.filter((key) => (totals.get(key) as number) >= 0).map((key) => [key, String(totals.get(key))]);
  return Object.fromEntries([...changesOf(added, removed), ...partitionSummaries(metadata, added, removed), ...known]);
}

function partitionSummaries(
  metadata: TableMetadata,
  added: readonly DataFile[],
  removed: readonly DataFile[],
): [string, string][] {
  const partitions = new Map<string, DataFile[]>();
  for (const file of [...added, ...removed]) {
    const key = partitionKey(file.specId, file.partition);
    if (file.partition.length > 0 && !partitions.get(key)?.push(file)) partitions.set(key, [file]);
  }
  if (partitions.size === 0) return [];
  const count: [string, string] = ['changed-partition-count', String(partitions.size)];
  if (partitions.size > integerProperty(metadata.properties, 'write.summary.partition-limit')) return [count];
  const isNew = new Set(added.map(fileIdentity));
  const details = [...partitions.values()].map((files): [string, string] => {
    const changes = changesOf(
      files.filter((file) => isNew.has(fileIdentity(file))),
      files.filter((file) => !isNew.has(fileIdentity(file))),
    );
    const path = partitionPath(metadata, specById(metadata, files[0].specId), files[0].partition);
    return [`partitions.${path}`, changes.map((pair) => pair.join('=')).join(',')];
  });
  return [count, ['partition-summaries-included', 'true'], ...details];
}
