// Which data files a delete file can touch, as far as metadata tells.
import type { DataFile, ManifestEntry, ManifestFile } from '../../engine/metadata/model.js';
import { referencedDataFile } from '../../engine/read/delete-index.js';
import { compareDatums, type Datum, datumFromBytes } from '../../spec/datum.js';
import { isUnpartitioned, partitionKey } from '../../spec/partition-spec.js';
import { findPathInHistory, partitionFields, specById, type TableMetadata } from '../../spec/table-metadata.js';
import { type IcebergType, isFloatingPoint, isOrdered } from '../../spec/types.js';
import type { LiveFile, LiveFileCache } from './live-file-cache.js';

const MANIFESTS_PER_STEP = 8;

const hasPlainBounds = (type: IcebergType) => isOrdered(type) && !isFloatingPoint(type) && type.kind !== 'uuid';
const boundOf = (type: IcebergType, bytes: Uint8Array | undefined) => bytes && datumFromBytes(type, bytes);
const isLess = (a: Datum | undefined, b: Datum | undefined) =>
  a !== undefined && b !== undefined && compareDatums(a, b) < 0;

/** The data files of those `manifests` that `deletes` may apply to. `seen` are files that need no looking for. */
export async function filesInReach(
  files: LiveFileCache,
  manifests: readonly ManifestFile[],
  deletes: readonly ManifestEntry[],
  seen: readonly ManifestEntry[],
): Promise<LiveFile[]> {
  const { metadata } = files.table;
  const newestByPartition = new Map<string, ManifestEntry>();
  for (const entry of deletes.toSorted((a, b) => a.sequenceNumber - b.sequenceNumber))
    newestByPartition.set(partitionKey(entry.file.specId, entry.file.partition), entry);
  const scopes = [...newestByPartition.values()];
  const reached = manifests.filter(
    (manifest) => manifest.content === 'data' && scopes.some((entry) => mayReach(metadata, entry, manifest)),
  );
  // A delete file that names no one data file leaves `undefined` in here, and so every manifest is opened.
  const sought = new Set(deletes.map(({ file }) => referencedDataFile(file)));
  for (const { file } of seen) sought.delete(file.filePath);
  const found: LiveFile[][] = [];
  while (sought.size > 0 && reached.length > 0) {
    const entries = await files.entriesOf(reached.splice(-MANIFESTS_PER_STEP));
    found.push(entries.filter(({ file }) => sought.delete(file.filePath) || sought.has(undefined)));
  }
  return found.reverse().flat();
}

function mayReach(metadata: TableMetadata, { file, sequenceNumber }: ManifestEntry, manifest: ManifestFile): boolean {
  if (manifest.minSequenceNumber > sequenceNumber) return false;
  const spec = specById(metadata, file.specId);
  if (isUnpartitioned(spec)) return true;
  if (manifest.partitionSpecId !== file.specId) return false;
  return partitionFields(metadata, spec).every(({ type }, index) => {
    const [value, { lowerBound, upperBound } = {}] = [file.partition[index], manifest.partitions?.[index]];
    if (value === null || !hasPlainBounds(type)) return true;
    // A truncated decimal may have wrapped around in its entry, but not in the summary.
    if (type.kind === 'decimal' && spec.fields[index].transform.kind === 'truncate') return true;
    return !isLess(boundOf(type, upperBound), value) && !isLess(value, boundOf(type, lowerBound));
  });
}

/** False where the bounds of an equality column show that the deletes match no row of the data file. */
export function mayShareRows(metadata: TableMetadata, deletes: DataFile, data: DataFile): boolean {
  return (deletes.content === 'equality-deletes' ? (deletes.equalityIds ?? []) : []).every((id) => {
    const type = findPathInHistory(metadata, id)?.at(-1)?.type;
    const mayHaveNull = (file: DataFile) => file.nullValueCounts?.get(id) !== 0;
    if (!type || !hasPlainBounds(type) || (mayHaveNull(deletes) && mayHaveNull(data))) return true;
    const isBelow = (low: DataFile, high: DataFile) =>
      isLess(boundOf(type, low.upperBounds?.get(id)), boundOf(type, high.lowerBounds?.get(id)));
    return !isBelow(deletes, data) && !isBelow(data, deletes);
  });
}
