import type { Draft } from '../engine/change/commit/draft.js';
import type { Operation } from '../engine/change/commit/operation.js';
import type { BranchOptions, SnapshotTargetOptions, TagOptions } from '../features/history/refs.js';
import { toSnapshotId } from '../spec/snapshot.js';
import { checkOptions } from '../support/options.js';

type Step = (draft: Draft) => Promise<void>;

interface OnBranch {
  /** The default is `main`. */
  readonly branch?: string;
}

const refs = () => import('../features/history/refs.js');
const picks = () => import('../features/history/cherry-pick.js');

/**
 * Changes to branches and tags, made in order and committed together. A new ref points to the head of `main`, unless
 * it is given a `snapshotId`, `asOf` or `ref`.
 *
 * @example
 * await table.manageSnapshots().createTag('v1', { snapshotId }).createBranch('audit').commit();
 */
export class SnapshotManager<Handle> {
  readonly #steps: Step[] = [];
  readonly #commit: (operation: Operation) => Promise<Handle>;

  constructor(commit: (operation: Operation) => Promise<Handle>) {
    this.#commit = commit;
  }

  createTag(name: string, options: TagOptions = {}): this {
    return this.#add(async (draft) => (await refs()).createRef(draft, 'tag', name, options));
  }

  createBranch(name: string, options: BranchOptions = {}): this {
    return this.#add(async (draft) => (await refs()).createRef(draft, 'branch', name, options));
  }

  /** Moves a tag, or changes its retention. What the options do not name stays; with none, it moves to the head of `main`. */
  replaceTag(name: string, options: TagOptions = {}): this {
    return this.#add(async (draft) => (await refs()).replaceRef(draft, 'tag', name, options));
  }

  /** As `replaceTag`. It may drop commits from the branch. */
  replaceBranch(name: string, options: BranchOptions = {}): this {
    return this.#add(async (draft) => (await refs()).replaceRef(draft, 'branch', name, options));
  }

  renameBranch(name: string, newName: string): this {
    return this.#add(async (draft) => (await refs()).renameBranch(draft, name, newName));
  }

  removeTag(name: string): this {
    return this.#add(async (draft) => (await refs()).removeRef(draft, 'tag', name));
  }

  removeBranch(name: string): this {
    return this.#add(async (draft) => (await refs()).removeRef(draft, 'branch', name));
  }

  /** Back to an ancestor. */
  rollbackTo(snapshotId: bigint | string, options: OnBranch & { readonly allowIntermediate?: boolean } = {}): this {
    return this.#add(async (draft) => {
      checkOptions('rollbackTo', options, ['branch', 'allowIntermediate']);
      const target = { snapshotId: toSnapshotId(snapshotId), allowIntermediate: options.allowIntermediate };
      (await refs()).rollback(draft, target, options.branch);
    });
  }

  /** Back to the whole commit that was current at a time. */
  rollbackToTimestamp(time: Date | number | string, options: OnBranch = {}): this {
    return this.#add(async (draft) => {
      checkOptions('rollbackToTimestamp', options, ['branch']);
      (await refs()).rollbackToTime(draft, time, options.branch);
    });
  }

  /** Points `main` to any snapshot, ancestor or not. This is how an undo is taken back. */
  setCurrentSnapshot(target: SnapshotTargetOptions): this {
    return this.#add(async (draft) => (await refs()).setCurrent(draft, target));
  }

  /** Moves `branch` up to the ref `to`, and refuses if that would drop commits. */
  fastForward(branch: string, to: string): this {
    return this.#add(async (draft) => (await refs()).fastForward(draft, branch, to));
  }

  /** Applies the whole commit that a snapshot is part of. */
  cherryPick(snapshotId: bigint | string, options: OnBranch = {}): this {
    return this.#add(async (draft) => {
      checkOptions('cherryPick', options, ['branch']);
      await (await picks()).cherryPick(draft, snapshotId, options.branch);
    });
  }

  /** Applies the write that was staged with this `wap.id`. */
  publish(wapId: string, options: OnBranch = {}): this {
    return this.#add(async (draft) => {
      checkOptions('publish', options, ['branch']);
      await (await picks()).publish(draft, wapId, options.branch);
    });
  }

  commit(): Promise<Handle> {
    const steps = [...this.#steps];
    return this.#commit({
      async apply(draft) {
        for (const step of steps) await step(draft);
      },
    });
  }

  #add(step: Step): this {
    this.#steps.push(step);
    return this;
  }
}
