import type { TableState } from '../../../engine/metadata/model.js';
import { type Commit, commitOf, commitsOf, nextStep } from '../../../features/history/commits.js';
import { entryOf } from '../../../features/history/log.js';
import { MERGED_BRANCH, MERGED_SNAPSHOT, REVERTED_SNAPSHOT } from '../../../features/history/merge/summary-keys.js';
import { STREAM_ID } from '../../../features/stream/commit/claim.js';
import type { Snapshot } from '../../../spec/snapshot.js';
import { findSnapshot, headOf, isAncestorOf, type TableMetadata } from '../../../spec/table-metadata.js';
import { oncePer } from '../../../support/once-per.js';
import { type GraphRow, layOut } from './graph.js';
import { PAGE_SIZE, pageOf, type Query } from './query.js';
import { rowChange } from './row-totals.js';
import { idIn, Standings, summaryValue } from './standing.js';

function graphOfCommits(metadata: TableMetadata, commits: Commit[], ref?: string): GraphRow[] {
  const mergedBy = (commit: Commit) => findSnapshot(metadata, idIn(summaryValue(commit, MERGED_SNAPSHOT)));
  return layOut(commits, headOf(metadata, ref), mergedBy);
}

const wholeGraphOf = oncePer((metadata: TableMetadata) => {
  const commits = metadata.snapshots
    .filter((snapshot) => !nextStep(metadata, snapshot))
    .reverse()
    .sort((a, b) => b.sequenceNumber - a.sequenceNumber || b.timestampMs - a.timestampMs)
    .map((snapshot) => commitOf(metadata, snapshot));
  return graphOfCommits(metadata, commits);
});

/** The commits that led to a ref or, without one, all that are retained: also the undone and the staged. */
export function graphOf(metadata: TableMetadata, ref: string | undefined): GraphRow[] {
  if (ref === undefined) return wholeGraphOf(metadata);
  return graphOfCommits(metadata, [...commitsOf(metadata, headOf(metadata, ref))], ref);
}

/** Without an offset, the page is the one that holds the chosen commit. */
export function timelinePage({ metadata }: TableState, query: Query) {
  const graph = graphOf(metadata, query.text('ref'));
  const head = headOf(metadata, query.text('ref'));
  const snapshot = query.snapshot(metadata);
  const whole = snapshot && commitOf(metadata, snapshot).snapshot;
  const index = graph.findIndex(({ commit }) => commit.snapshot === whole);
  const page = pageOf(graph, query.count('page') ?? Math.floor(Math.max(index, 0) / PAGE_SIZE) * PAGE_SIZE);
  const idAt = (position: number): bigint | undefined =>
    index < 0 ? undefined : graph[position]?.commit.snapshot.snapshotId;
  return {
    ...page,
    items: page.items.map(({ commit, ...lines }) => ({ ...describeCommit(metadata, commit, head), ...lines })),
    chosen: snapshot && {
      ...describeCommit(metadata, commitUpTo(metadata, snapshot), head),
      wholeId: whole?.snapshotId,
      newerId: idAt(index - 1),
      olderId: idAt(index + 1),
      isHead: snapshot === head,
      /** Whether it is in the history of the chosen ref, or else of `main`. */
      isOnRef: isAncestorOf(metadata, snapshot.snapshotId, head),
    },
  };
}

/** The commit that ends in a snapshot: all of it, unless the snapshot is an intermediate one. */
export function commitUpTo(metadata: TableMetadata, snapshot: Snapshot): Commit {
  const [commit] = commitsOf(metadata, snapshot);
  return commit;
}

function describeCommit(metadata: TableMetadata, commit: Commit, head: Snapshot | undefined) {
  const { snapshots: _, refs, ...entry } = entryOf(metadata, commit);
  const standings = Standings.of(metadata);
  const linked = (key: string) => {
    const snapshotId = idIn(summaryValue(commit, key));
    return snapshotId === undefined ? undefined : { snapshotId, isExpired: !findSnapshot(metadata, snapshotId) };
  };
  const merged = linked(MERGED_SNAPSHOT);
  return {
    ...entry,
    ...rowChange(commit),
    refs: refs.map((name) => ({ name, type: metadata.refs.get(name)?.type })),
    standing: standings.standing(commitOf(metadata, commit.snapshot)),
    reverts: linked(REVERTED_SNAPSHOT),
    revertedBy: standings.revertOf(commit, head),
    merges: merged && { ...merged, branch: summaryValue(commit, MERGED_BRANCH) },
    stream: summaryValue(commit, STREAM_ID),
  };
}
