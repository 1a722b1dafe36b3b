import type { TableState } from '../../../engine/metadata/model.js';
import { chooseSnapshot, type SnapshotChoice } from '../../../engine/read/choose-snapshot.js';
import { type Commit, commitOf, commitsOf, nextStep } from '../../../features/history/commits.js';
import { entryOf } from '../../../features/history/log.js';
import type { Snapshot } from '../../../spec/snapshot.js';
import { headOf, type TableMetadata } from '../../../spec/table-metadata.js';
import { ValidationError } from '../../../support/errors.js';
import { describeValue } from '../../../support/options.js';
import { type GraphRow, layOut } from './graph.js';
import { PAGE_SIZE, pageOf, type Query } from './query.js';

const wholeGraphs = new WeakMap<TableMetadata, GraphRow[]>();

/** The commits that led to a ref or, without one, all that are retained: also the undone and the staged. */
function graphOf(metadata: TableMetadata, ref: string | undefined): GraphRow[] {
  const head = headOf(metadata, ref);
  if (ref !== undefined) return layOut([...commitsOf(metadata, head)], head);
  let graph = wholeGraphs.get(metadata);
  if (!graph) {
    const commits = metadata.snapshots
      .filter((snapshot) => !nextStep(metadata, snapshot))
      .reverse()
      .sort((a, b) => b.sequenceNumber - a.sequenceNumber || b.timestampMs - a.timestampMs)
      .map((snapshot) => commitOf(metadata, snapshot));
    graph = layOut(commits, head);
    wholeGraphs.set(metadata, graph);
  }
  return graph;
}

/** Without an offset, the page is the one that holds the chosen commit. */
export function timelinePage({ metadata }: TableState, query: Query) {
  const graph = graphOf(metadata, query.text('ref'));
  const snapshot = query.snapshot(metadata);
  const whole = snapshot && commitOf(metadata, snapshot).snapshot;
  const index = graph.findIndex(({ commit }) => commit.snapshot === whole);
  const page = pageOf(graph, query.count('page') ?? Math.floor(Math.max(index, 0) / PAGE_SIZE) * PAGE_SIZE);
  const idAt = (position: number) => (index < 0 ? undefined : graph[position]?.commit.snapshot.snapshotId);
  return {
    ...page,
    items: page.items.map(({ commit, ...lines }) => ({ ...describeCommit(metadata, commit), ...lines })),
    chosen: snapshot && {
      ...describeCommit(metadata, commitUpTo(metadata, snapshot)),
      wholeId: whole?.snapshotId,
      newerId: idAt(index - 1),
      olderId: idAt(index + 1),
    },
  };
}

/** The commit that ends in a snapshot: all of it, unless the snapshot is an intermediate one. */
export function commitUpTo(metadata: TableMetadata, snapshot: Snapshot): Commit {
  const [commit] = commitsOf(metadata, snapshot);
  return commit;
}

function describeCommit(metadata: TableMetadata, commit: Commit) {
  const { snapshots, refs, ...entry } = entryOf(metadata, commit);
  const deletes = snapshots.flatMap(({ summary }) => [
    summary['added-position-deletes'],
    summary['added-equality-deletes'],
  ]);
  return {
    ...entry,
    addedDeletes: deletes.reduce((sum, count) => sum + (Number(count) || 0), 0),
    refs: refs.map((name) => ({ name, type: metadata.refs.get(name)?.type })),
  };
}

/** The snapshot that a reader means by a branch, a tag, an id or a time. */
export function findPoint({ metadata }: TableState, query: Query) {
  return { snapshotId: chooseSnapshot(metadata, choiceIn(metadata, query.required('text'))).snapshot?.snapshotId };
}

function choiceIn(metadata: TableMetadata, text: string): SnapshotChoice {
  if (metadata.refs.has(text)) return { ref: text };
  if (/^-?\d+$/.test(text)) return { snapshotId: text };
  if (/^\d{4}-\d\d-\d\d/.test(text)) return { asOf: text.replace(/ UTC$/, '') };
  throw new ValidationError(
    `${describeValue(text)} is no branch or tag of this table. Give one, a snapshot id, or a time such as 2026-08-03 14:30.`,
  );
}
