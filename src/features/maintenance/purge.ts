import { isInSeveralCatalogs, ofKind } from '../../engine/metadata/claims.js';
import type { TableState } from '../../engine/metadata/model.js';
import { booleanProperty } from '../../spec/table-properties.js';
import { collect } from '../../support/concurrency.js';
import { ValidationError } from '../../support/errors.js';
import { namingOptions, type Wording } from '../../support/option-words.js';
import { claimReasons, pastVersions, survey } from './folder-survey.js';
import { foreignReasons } from './ownership.js';
import { metadataFiles, reachableFiles, statisticsFiles } from './reachable-files.js';
import type { Reload } from './stored-state.js';

/** The files that go when a table is purged: its own that nobody else needs, and no data if `gc.enabled` is false. */
export async function filesToPurge(known: TableState, reload: Reload = async () => known): Promise<string[]> {
  const refuse = (reason: Wording) =>
    namingOptions(
      ValidationError,
      (option) => `${known.name} was not purged: ${reason(option)}. Drop it without purge to forget its name.`,
    );
  const refusal = known.io.deleteRefusal?.(known.metadataLocation);
  if (refusal) throw refuse(() => refusal.replace(/\.$/, ''));
  const found = await survey(known, reload, [], {});
  const { table, claims, versions } = found;
  if (isInSeveralCatalogs(claims) || versions.some(({ standing }) => standing === 'forked'))
    throw refuse(
      (option) =>
        `another catalog has this table too; if no other does any more, remove its orphans with ${option('takeOver', true)}`,
    );
  const later = versions.find(({ standing }) => standing === 'later');
  if (later)
    throw refuse(
      () =>
        `${later.location} is a later version of it, which another catalog may point to; if none does, delete that file`,
    );

  const { metadata } = table;
  const ownsData = booleanProperty(metadata.properties, 'gc.enabled');
  const reached = (await collect(reachableFiles(table, metadata.snapshots))).filter(
    ({ kind }) => ownsData || kind.startsWith('manifest'),
  );
  const past = [...pastVersions(found), ...ofKind(claims, 'registered', 'dropped', 'created')];
  const all = [
    ...reached,
    ...statisticsFiles(metadata),
    ...past.map(({ location }) => ({ kind: 'metadata', location }) as const),
    ...metadataFiles(table),
  ];
  const whyForeign = foreignReasons(table);
  const whyClaimed = await claimReasons(found, []);
  const own = new Set<string>();
  for (const file of all) if (!whyClaimed(file.location) && !(await whyForeign(file))) own.add(file.location);
  return [...own];
}
