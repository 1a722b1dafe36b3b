// Erasure: delete, rewrite what still hides a match, drop the entries of what went, expire, delete the files, and check.
// Each step finds its work in the table as it is, so a job that was killed is finished by running it again.

import type { Draft } from '../../engine/change/commit/draft.js';
import { newSnapshotId } from '../../engine/change/commit/snapshot-producer.js';
import type { TableHandle } from '../../engine/change/commit/table-handle.js';
import { deleteChange } from '../../engine/change/rows/delete.js';
import { rowChangeOperation } from '../../engine/change/rows/operation.js';
import { bindFilter } from '../../engine/expressions/bind.js';
import type { Expression } from '../../engine/expressions/expression.js';
import { dataFolder, ownFolders } from '../../engine/files/file-locations.js';
import type { TableState } from '../../engine/metadata/model.js';
import { checkOnlyName } from '../../engine/metadata/other-names.js';
import { readManifestList } from '../../engine/metadata/read-manifest-list.js';
import { countRows } from '../../engine/read/count.js';
import type { FileTask } from '../../engine/read/file-task.js';
import { planFiles } from '../../engine/read/plan-files.js';
import { SearchCache } from '../../engine/read/search-cache.js';
import type { Snapshot } from '../../spec/snapshot.js';
import { currentSchema, headOf, MAIN_BRANCH, requireSnapshot } from '../../spec/table-metadata.js';
import { isLocal } from '../../storage/locations.js';
import { compactChosen } from './compact.js';
import { deleteFiles } from './delete-files.js';
import { despiteExpiry } from './despite-expiry.js';
import { holdersBesideExpiry } from './erase-beside-expiry.js';
import { expireBesideStream, isStreamedTo, mayLoseYoungFiles, rewriteBesideStream } from './erase-beside-stream.js';
import { MatchFinder, type MatchHolders } from './erase-search.js';
import { commitExpiry, type ExpireReport, type ExpiryPlan, lossOf, planExpiry, sparingClaimed } from './expire.js';
import { freshState, type MaintenanceOptions } from './options.js';
import { sharedFilesReason } from './ownership.js';
import { reachableFiles } from './reachable-files.js';
import { type Expiry, expiryOf, stepsOf } from './retention.js';
import { entriesToCarryOver, replaceManifests } from './rewrite-manifests.js';
import { storedState } from './stored-state.js';

export interface EraseOptions extends MaintenanceOptions {
  /** The branches and tags that may be dropped if they lead to a matching row. */
  readonly dropRefs?: readonly string[];
}

export interface TableEraseReport extends ExpireReport {
  /** The matching rows that `main` showed. */
  readonly rowsDeleted: number;
  /** The refs that lead to a matching row and are not in `dropRefs`. Outside a dry run, they are an error. */
  readonly refsInTheWay: readonly string[];
  /** Whether `remaining` is empty. */
  readonly ok: boolean;
  /** What still holds, or would hold, a trace of the rows. */
  readonly remaining: readonly string[];
}

/** The properties in which icecore keeps digests, ids and times, none of them taken from a row. */
const BOOKKEEPING =
  /^icecore\.(idempotency-keys\.\d+|consumer\..+|companion[.-]\w+|stream-keeper|former-heads|intermediate-snapshots|orphans-removed-before-ms)$/;

/** Another writer may bring traces into new snapshots while the old ones go. */
const MOST_ROUNDS = 3;

/** An erasure that has looked at its table, and changed nothing yet. */
export interface Erasure {
  readonly tableName: string;
  readonly hasTraces: boolean;
  readonly refsInTheWay: readonly string[];
  readonly outOfReach: readonly string[];
  run(): Promise<TableEraseReport>;
}

interface Findings {
  readonly table: TableState;
  readonly finder: MatchFinder;
  readonly holders: MatchHolders;
  readonly refsInTheWay: readonly string[];
}

/** `sought` is the user's own filter, whose strings are looked for in summaries and properties. */
export async function prepareErasure(
  handle: TableHandle,
  rowFilter: unknown,
  sought: Expression,
  options: EraseOptions,
): Promise<Erasure> {
  const fresh = async () => storedState(await freshState(handle, options), () => handle.refresh());
  const first = await fresh();
  await checkOnlyName(first);
  const schema = currentSchema(first.metadata);
  const finder = new MatchFinder(bindFilter(rowFilter, schema, { guarding: 'erase' }), sought, schema, options);
  const { table, holders } = await despiteExpiry(handle, async () => {
    const table = await fresh();
    return { table, holders: await finder.find(table) };
  });
  const refs = sharedFilesReason(table.metadata) ? [] : refsLeadingTo(table, holders);
  const refsInTheWay = refs.filter((name) => !options.dropRefs?.includes(name));
  const run = async () => {
    const round = () => eraseFound(handle, rowFilter, { table, finder, holders, refsInTheWay }, options);
    let { report, isOvertaken } = await round();
    for (let rounds = 1; isOvertaken && rounds < MOST_ROUNDS; rounds++) {
      const next = await round();
      report = joined(report, next.report);
      isOvertaken = next.isOvertaken;
    }
    return report;
  };
  return {
    tableName: table.name,
    hasTraces: holders.snapshots.size > 0,
    refsInTheWay,
    outOfReach: outOfReach(table),
    run,
  };
}

async function eraseFound(
  handle: TableHandle,
  rowFilter: unknown,
  { table, finder, holders, refsInTheWay }: Findings,
  options: EraseOptions,
): Promise<{ report: TableEraseReport; isOvertaken: boolean }> {
  const { dryRun, dropRefs = [], signal } = options;
  const shared = sharedFilesReason(table.metadata);
  // A stream may commit and expire all the while, so each step looks at the table as it is then.
  const onLatest = <Result>(work: (now: TableState) => Promise<Result>) =>
    despiteExpiry(handle, async () => work(await storedState(await handle.refresh(), () => handle.refresh())));
  const countIn = async (now: TableState) =>
    countRows(now, await planFiles(now, headOf(now.metadata), finder.filter), {
      schema: currentSchema(table.metadata),
      signal,
    });
  const rowsDeleted = dryRun ? await onLatest(countIn) : await cleanMain(handle, rowFilter, finder, options);

  const remaining: string[] = [];
  const choose = async (now: TableState) => expiryFor(now, await finder.find(now), dropRefs);
  const expire = mayLoseYoungFiles(table.metadata) ? expireBesideStream : commitExpiry;
  let plan: ExpiryPlan;
  if (shared) plan = await planExpiry(table, { snapshots: [], refs: [] });
  else if (dryRun)
    plan = await sparingClaimed(
      handle,
      await onLatest(async (now) => forecast(now, await finder.find(now), signal)),
      options,
    );
  else plan = await despiteExpiry(handle, () => expire(handle, choose, options));
  if (shared && holders.snapshots.size > 0)
    remaining.push(`Earlier snapshots and their files hold matching rows, and were kept: ${shared}.`);

  const unreferenced = shared
    ? { files: [], kept: [] }
    : await despiteExpiry(handle, () => holdersBesideExpiry(handle, plan, finder, options));
  const kept = [...plan.kept, ...unreferenced.kept];
  const deleted = await deleteFiles(table, [...plan.files, ...unreferenced.files], kept, options);
  SearchCache.of(handle.state.io).clear();
  const harmless = new Set(
    plan.kept.filter(({ location }) => !holders.files.has(location) && !holders.manifests.has(location)),
  );
  for (const file of deleted.kept)
    if (!harmless.has(file)) remaining.push(`${file.location} was kept: ${file.reason}.`);
  let isOvertaken = false;
  if (!dryRun && !shared) {
    // On a disk, the folder of a partition outlives its files, and its name holds the partition's values.
    await table.io.removeEmptyFolders?.(dataFolder(table.metadata), (name) => name.includes('='));
    const { snapshots } = await onLatest((now) => finder.find(now));
    isOvertaken = snapshots.size > 0;
    for (const { snapshotId } of snapshots)
      remaining.push(`Snapshot ${snapshotId} holds a trace, as another writer was at work. Run erase again.`);
  }
  for (const [key, value] of Object.entries(table.metadata.properties))
    if (!BOOKKEEPING.test(key) && finder.isMentionedIn(value))
      remaining.push(`The table property ${key} holds a value of the filter.`);
  const ok = remaining.length === 0;
  return { report: { rowsDeleted, ok, remaining, refsInTheWay, ...lossOf(plan), ...deleted }, isOvertaken };
}

/** Leaves `main` at a snapshot without a trace, and returns the number of visible rows that went. */
async function cleanMain(
  handle: TableHandle,
  rowFilter: unknown,
  finder: MatchFinder,
  options: EraseOptions,
): Promise<number> {
  const { signal, onProgress } = options;
  const isStreamed = isStreamedTo(handle.state.metadata);
  const change = { ...deleteChange(rowFilter, 'erase'), mode: isStreamed ? 'merge-on-read' : 'copy-on-write' } as const;
  const { result } = await handle.commit(rowChangeOperation(handle.state, change, { signal }), { signal });

  const { files } = await despiteExpiry(handle, () => finder.find(handle.state));
  const hidesMatch = (task: FileTask) => [task, ...task.deletes].some(({ file }) => files.has(file.filePath));
  if (files.size > 0 && isStreamed) await despiteExpiry(handle, () => rewriteBesideStream(handle, hidesMatch, options));
  if (files.size > 0) await compactChosen(handle, hidesMatch, { rewriteAll: true, signal, onProgress });

  const snapshotId = newSnapshotId();
  const apply = async (draft: Draft) => {
    const [head, holders] = [headOf(draft.metadata), await finder.find(draft)];
    if (!head || !commitHoldsMatch(draft, holders, head)) return;
    const old = (await readManifestList(draft, head)).filter((manifest) =>
      holders.manifests.has(manifest.manifestPath),
    );
    await replaceManifests(draft, old, await entriesToCarryOver(draft, old, options), snapshotId);
  };
  await despiteExpiry(handle, () => handle.commit({ apply }, { signal }));
  return result?.rowsDeleted ?? 0;
}

/** A commit expires whole, so a trace in one of its steps is one in all. */
function commitHoldsMatch({ metadata }: TableState, holders: MatchHolders, snapshot: Snapshot): boolean {
  return stepsOf(metadata, snapshot).some((step) => holders.snapshots.has(step));
}

function refsLeadingTo(table: TableState, holders: MatchHolders): string[] {
  return [...table.metadata.refs]
    .filter(
      ([name, ref]) =>
        name !== MAIN_BRANCH && commitHoldsMatch(table, holders, requireSnapshot(table.metadata, ref.snapshotId)),
    )
    .map(([name]) => name);
}

function expiryFor(table: TableState, holders: MatchHolders, dropRefs: readonly string[]): Expiry {
  const refs = refsLeadingTo(table, holders).filter((name) => dropRefs.includes(name));
  const expiry = expiryOf(table.metadata, (snapshot) => commitHoldsMatch(table, holders, snapshot), refs);
  // Statistics are often computed from earlier ones, so even those of a snapshot without the rows may hold their values.
  return { ...expiry, dropsStatistics: holders.snapshots.size > 0 };
}

/** What would expire once `main` had moved on to a clean snapshot, and the refs in the way were dropped. */
async function forecast(
  table: TableState,
  holders: MatchHolders,
  signal: AbortSignal | undefined,
): Promise<ExpiryPlan> {
  const refs = refsLeadingTo(table, holders);
  const goes = (snapshot: Snapshot) => commitHoldsMatch(table, holders, snapshot);
  const { snapshots } = expiryOf(table.metadata, goes, [...refs, MAIN_BRANCH]);
  const plan = await planExpiry(table, { snapshots, refs, dropsStatistics: holders.snapshots.size > 0 }, signal);
  const staying = new Set<string>();
  for await (const { kind, location } of reachableFiles(table, [headOf(table.metadata) ?? []].flat()))
    if (kind !== 'manifest-list' && !holders.files.has(location) && !holders.manifests.has(location))
      staying.add(location);
  const isFreed = ({ location }: { location: string }) => !staying.has(location);
  return { ...plan, files: plan.files.filter(isFreed), kept: plan.kept.filter(isFreed) };
}

function outOfReach({ metadata }: TableState): string[] {
  const copies = 'Copies of the rows elsewhere: tables saved from versions(), exports and backups.';
  return ownFolders(metadata).every(isLocal)
    ? [copies]
    : [copies, 'Earlier versions of the deleted objects, if the bucket has versioning or soft delete.'];
}

/** Two erasures of one table as one. What remains is what the second found, and the files that the first could not delete. */
export function joined(first: TableEraseReport, second: TableEraseReport): TableEraseReport {
  const judged = new Set([...second.files, ...second.kept].map(({ location }) => location));
  const stillKept = first.kept.filter(({ location }) => !judged.has(location));
  const unsettled = first.remaining.filter((text) => stillKept.some(({ location }) => text.startsWith(location)));
  const remaining = [...unsettled, ...second.remaining];
  const [before, after] = [first.timeTravelLost, second.timeTravelLost];
  return {
    ...second,
    ok: remaining.length === 0,
    remaining,
    rowsDeleted: first.rowsDeleted + second.rowsDeleted,
    expiredSnapshots: [...first.expiredSnapshots, ...second.expiredSnapshots],
    commitsExpired: first.commitsExpired + second.commitsExpired,
    removedRefs: [...first.removedRefs, ...second.removedRefs],
    timeTravelLost: before && after ? { fromMs: before.fromMs, untilMs: after.untilMs } : (before ?? after),
    filesDeleted: first.filesDeleted + second.filesDeleted,
    bytesDeleted: first.bytesDeleted + second.bytesDeleted,
    files: [...first.files, ...second.files],
    kept: [...stillKept, ...second.kept],
  };
}
