// One key's changes in the order of their times, which backdated commits make differ from the order of the commits.
import { EFFECTIVE_AT } from '../../spec/snapshot.js';
import type { TableMetadata } from '../../spec/table-metadata.js';

/** What a commit is that takes effect before an earlier commit to the same key: a correction, or a late arrival. */
export type Backdated = 'supersede' | 'insert';

export interface Change {
  /** In microseconds. */
  readonly time: bigint;
  /** Unknown for the end of a saved version. */
  readonly snapshotId: bigint | undefined;
  /** The event that holds the key's row from then on. A delete has none. */
  readonly row: number | undefined;
}

/** The commits that gave no `effectiveAt`. One that has expired may have given one, and is not among them. */
export function undatedCommits({ snapshots }: TableMetadata): Set<bigint | undefined> {
  return new Set(snapshots.filter(({ summary }) => !(EFFECTIVE_AT in summary)).map(({ snapshotId }) => snapshotId));
}

export class Timeline {
  /** Each holds until the next. No two have the same time. */
  readonly changes: Change[] = [];
  readonly #undated: ReadonlySet<bigint | undefined>;

  constructor(undated: ReadonlySet<bigint | undefined>) {
    this.#undated = undated;
  }

  /** The first change after `time` whose time was stated, and which is thus not to be dropped unasked. */
  statedAfter(time: bigint): Change | undefined {
    const first = this.#firstAfter(time);
    if (first === this.changes.length) return undefined;
    return this.changes.slice(first).find(({ snapshotId }) => !this.#undated.has(snapshotId));
  }

  /** The change holds from its time on, whatever was thought to hold then. */
  supersede(change: Change): void {
    this.changes.length = this.#firstAfter(change.time - 1n);
    this.changes.push(change);
  }

  /** The change holds until the next in time. Says whether there is one. */
  insert(change: Change): boolean {
    // Between two commits' own times, the order of the commits is surer than their writers' clocks.
    const isSkewed = ({ snapshotId }: Change) => this.#undated.has(change.snapshotId) && this.#undated.has(snapshotId);
    const later = this.changes.splice(this.#firstAfter(change.time)).filter((other) => !isSkewed(other));
    this.supersede(change);
    for (const other of later) this.changes.push(other);
    return later.length > 0;
  }

  /** A saved version holds for just its interval. A delete that is known at its end stays, as it names its commit. */
  restore(change: Change, until: bigint | undefined): void {
    const later = until === undefined ? [] : this.changes.splice(this.#firstAfter(until - 1n));
    this.supersede(change);
    if (until !== undefined && later[0]?.time !== until)
      this.changes.push({ time: until, snapshotId: undefined, row: undefined });
    for (const other of later) this.changes.push(other);
  }

  #firstAfter(time: bigint): number {
    let index = this.changes.length;
    while (index > 0 && this.changes[index - 1].time > time) index--;
    return index;
  }
}
