import { metadataFolder } from '../manifests/metadata-file.js';
import type { TableState } from '../manifests/model.js';
import { booleanProperty } from '../spec/table-properties.js';
import { pathBelow } from '../storage/locations.js';
import { collect } from '../support/concurrency.js';
import { dataFolder } from '../write/file-locations.js';
import { reachableFiles } from './reachable-files.js';

/** The files that go when a table is purged: those that it reaches within its own folders, and no data if `gc.enabled` is false. */
export async function filesToPurge(table: TableState): Promise<string[]> {
  const { metadata } = table;
  const ownsData = booleanProperty(metadata.properties, 'gc.enabled');
  const reached = (await collect(reachableFiles(table, metadata.snapshots))).filter(
    ({ kind }) => ownsData || kind.startsWith('manifest'),
  );
  const all = new Set([
    ...reached.map((file) => file.location),
    ...[...metadata.statistics, ...metadata.partitionStatistics].map((file) => file.statisticsPath),
    ...metadata.metadataLog.map((entry) => entry.metadataFile),
    table.metadataLocation,
  ]);
  const folders = [metadata.location, dataFolder(metadata), metadataFolder(metadata)];
  return [...all].filter(
    (location) =>
      !/(^|\/)\.\.(\/|$)/.test(location) && folders.some((folder) => pathBelow(folder, location) !== undefined),
  );
}
