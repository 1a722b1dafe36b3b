import type { TableState } from '../manifests/model.js';
import { booleanProperty } from '../spec/table-properties.js';
import { collect } from '../support/concurrency.js';
import { foreignReasons } from './ownership.js';
import { metadataFiles, reachableFiles, statisticsFiles } from './reachable-files.js';

/** The files that go when a table is purged: those that it reaches within its own folders, and no data if `gc.enabled` is false. */
export async function filesToPurge(table: TableState): Promise<string[]> {
  const { metadata } = table;
  const ownsData = booleanProperty(metadata.properties, 'gc.enabled');
  const reached = (await collect(reachableFiles(table, metadata.snapshots))).filter(
    ({ kind }) => ownsData || kind.startsWith('manifest'),
  );
  const all = [...reached, ...statisticsFiles(metadata), ...metadataFiles(table)];
  const whyForeign = foreignReasons(table);
  const own: string[] = [];
  for (const location of new Set(all.map((file) => file.location)))
    if (!(await whyForeign(location))) own.push(location);
  return own;
}
