// What has become of each commit: whether a branch still leads to it, and whether a later one merged or reverted it.

import { type Commit, commitOf } from '../../../features/history/commits.js';
import { takenIn } from '../../../features/history/merge/ancestry.js';
import { MERGED_SNAPSHOT, REVERTED_SNAPSHOT } from '../../../features/history/merge/summary-keys.js';
import type { Snapshot } from '../../../spec/snapshot.js';
import { ancestorsOf, findSnapshot, headOf, type TableMetadata } from '../../../spec/table-metadata.js';
import { oncePer } from '../../../support/once-per.js';

const PICKED_ID = 'source-snapshot-id';
const STAGED_AS = 'wap.id';

/** For a commit that is in no branch's history. */
export type Standing = 'undone' | 'staged' | 'published' | 'merged' | 'no branch';

/** A summary's value, whichever of the commit's snapshots has it. */
export function summaryValue({ steps }: Commit, key: string): string | undefined {
  return steps.findLast(({ summary }) => Object.hasOwn(summary, key))?.summary[key];
}

export function idIn(text: string | undefined): bigint | undefined {
  return text !== undefined && /^-?\d+$/.test(text) ? BigInt(text) : undefined;
}

export class Standings {
  readonly #metadata: TableMetadata;
  readonly #onBranches: Set<Snapshot>;
  readonly #tagged: Set<Snapshot>;
  readonly #merged: Set<Snapshot>;
  readonly #picked: Set<bigint | undefined>;
  readonly #onceOnMain: Set<bigint>;
  readonly #oldestOnMain: Snapshot | undefined;
  readonly #reverts = new Map<bigint, Snapshot[]>();
  readonly #histories = new Map<Snapshot | undefined, Set<Snapshot>>();

  static readonly of = oncePer((metadata: TableMetadata) => new Standings(metadata));

  private constructor(metadata: TableMetadata) {
    const heads = (wanted: string) =>
      [...metadata.refs.values()].filter(({ type }) => type === wanted).map(({ snapshotId }) => snapshotId);
    this.#metadata = metadata;
    this.#onBranches = this.#ancestry(heads('branch'));
    this.#tagged = this.#ancestry(heads('tag'));
    const live = [...this.#onBranches];
    this.#merged = this.#ancestry(live.map(({ summary }) => idIn(summary[MERGED_SNAPSHOT])));
    this.#picked = new Set(live.map(({ summary }) => idIn(summary[PICKED_ID])));
    this.#onceOnMain = new Set(metadata.snapshotLog.map(({ snapshotId }) => snapshotId));
    this.#oldestOnMain = [...ancestorsOf(metadata, headOf(metadata))].at(-1);
    for (const snapshot of live) {
      const id = idIn(snapshot.summary[REVERTED_SNAPSHOT]);
      if (id !== undefined) this.#reverts.set(id, [...(this.#reverts.get(id) ?? []), snapshot]);
    }
  }

  standing(commit: Commit): Standing | undefined {
    const { snapshot } = commit;
    if (this.#onBranches.has(snapshot)) return undefined;
    if (this.#picked.has(snapshot.snapshotId)) return 'published';
    if (this.#merged.has(snapshot)) return 'merged';
    // Where expiry has cut main's history, an older commit may well have led to it.
    const isWithinMain = snapshot.timestampMs >= (this.#oldestOnMain?.timestampMs ?? Number.POSITIVE_INFINITY);
    if (this.#onceOnMain.has(snapshot.snapshotId) && isWithinMain) return 'undone';
    if (this.#tagged.has(snapshot)) return undefined;
    if (summaryValue(commit, STAGED_AS) !== undefined) return 'staged';
    return isWithinMain || this.#oldestOnMain?.parentSnapshotId === undefined ? 'no branch' : undefined;
  }

  /** The commit that took this one back, and still stands. For a commit that leads to `head`, it must do so too. */
  revertOf({ steps, snapshot }: Commit, head: Snapshot | undefined): bigint | undefined {
    const leadsToHead = (each: Snapshot) => this.#historyOf(head).has(each);
    return steps
      .flatMap(({ snapshotId }) => this.#reverts.get(snapshotId) ?? [])
      .filter((revert) => leadsToHead(revert) || !leadsToHead(snapshot))
      .map((revert) => commitOf(this.#metadata, revert))
      .find((revert) => this.revertOf(revert, head) === undefined)?.snapshot.snapshotId;
  }

  #historyOf(head: Snapshot | undefined): Set<Snapshot> {
    const history = this.#histories.get(head) ?? new Set(takenIn(this.#metadata, head));
    this.#histories.set(head, history);
    return history;
  }

  #ancestry(ids: readonly (bigint | undefined)[]): Set<Snapshot> {
    const found = new Set<Snapshot>();
    for (const id of ids) {
      for (const snapshot of ancestorsOf(this.#metadata, findSnapshot(this.#metadata, id))) {
        if (found.has(snapshot)) break;
        found.add(snapshot);
      }
    }
    return found;
  }
}
