// Creating, moving and removing branches and tags.
import type { Draft } from '../../engine/change/commit/draft.js';
import { chooseSnapshot, type SnapshotChoice } from '../../engine/read/choose-snapshot.js';
import type { Snapshot, SnapshotRef } from '../../spec/snapshot.js';
import {
  ancestorsOf,
  branchHead,
  headOf,
  isAncestorOf,
  MAIN_BRANCH,
  type TableMetadata,
} from '../../spec/table-metadata.js';
import { toEpochMillis } from '../../spec/values.js';
import { updatesAcrossWidening } from '../../spec/widened-columns.js';
import { NoSuchSnapshotError, ValidationError } from '../../support/errors.js';
import { checkOptions, describeValue } from '../../support/options.js';
import { commitOf, commitsOf, nextStep } from './commits.js';

export interface SnapshotTargetOptions extends SnapshotChoice {
  /** Permits a `snapshotId` that is only a step within a commit, such as the empty table inside an overwrite. */
  readonly allowIntermediate?: boolean;
}

export interface TagOptions extends SnapshotTargetOptions {
  /** Snapshot expiry removes the ref once its snapshot is this old. */
  readonly maxRefAgeMs?: number;
}

export interface BranchOptions extends TagOptions {
  /** Snapshot expiry keeps the branch's snapshots that are younger than this. */
  readonly maxSnapshotAgeMs?: number;
  readonly minSnapshotsToKeep?: number;
}

type RefType = SnapshotRef['type'];

const TARGET_OPTIONS = ['snapshotId', 'asOf', 'ref', 'allowIntermediate'];
const RETENTION = {
  tag: ['maxRefAgeMs'],
  branch: ['maxRefAgeMs', 'maxSnapshotAgeMs', 'minSnapshotsToKeep'],
} as const;

function targetSnapshot({ metadata, name }: Draft, options: SnapshotTargetOptions): Snapshot {
  const { snapshot } = chooseSnapshot(metadata, options);
  if (!snapshot) throw new NoSuchSnapshotError(`${name} has no snapshot to point to yet. Write to it first.`);
  if (options.snapshotId === undefined || options.allowIntermediate === true || !nextStep(metadata, snapshot))
    return snapshot;
  const { base, snapshot: last } = commitOf(metadata, snapshot);
  throw new ValidationError(
    `Snapshot ${snapshot.snapshotId} is an intermediate step of a commit, a state that no reader ever saw. Use ${base ? `${base.snapshotId} for the state before that commit, or ` : ''}${last.snapshotId} for the state after it. If you do mean this one, pass allowIntermediate: true.`,
  );
}

function checkName(name: string): void {
  if (typeof name !== 'string' || name.trim() === '' || !name.isWellFormed())
    throw new ValidationError(`${describeValue(name)} is no name for a branch or tag. Give some text.`);
}

function requireRef(metadata: TableMetadata, type: RefType, name: string): SnapshotRef {
  checkName(name);
  headOf(metadata, name);
  const ref = metadata.refs.get(name);
  if (!ref) throw new NoSuchSnapshotError('The table has no snapshot yet. Write to it first.');
  if (ref.type !== type) throw new ValidationError(`"${name}" is a ${ref.type}, not a ${type}.`);
  return ref;
}

function checkUnused({ refs }: TableMetadata, name: string): void {
  checkName(name);
  const taken = refs.get(name);
  if (taken)
    throw new ValidationError(`The ${taken.type} "${name}" already exists. Replace it, or choose another name.`);
}

function retentionOf(type: RefType, options: BranchOptions): Partial<SnapshotRef> {
  const given = RETENTION[type].filter((key) => options[key] !== undefined);
  const bad = given.find((key) => !Number.isSafeInteger(options[key]) || (options[key] as number) < 1);
  if (bad) throw new ValidationError(`${bad} is ${describeValue(options[bad])}. Give a whole number of 1 or more.`);
  if ((options.minSnapshotsToKeep ?? 0) >= 2 ** 31) throw new ValidationError('minSnapshotsToKeep must fit an int.');
  return Object.fromEntries(given.map((key) => [key, options[key]]));
}

export function createRef(draft: Draft, type: RefType, refName: string, options: BranchOptions): void {
  checkOptions(`creating a ${type}`, options, [...TARGET_OPTIONS, ...RETENTION[type]]);
  checkUnused(draft.metadata, refName);
  const ref = { type, snapshotId: targetSnapshot(draft, options).snapshotId, ...retentionOf(type, options) };
  draft.stage([{ action: 'set-snapshot-ref', refName, ref }]);
}

/** Changes what the options name, and keeps the rest. With no options at all, the ref moves to the head of `main`. */
export function replaceRef(draft: Draft, type: RefType, refName: string, options: BranchOptions): void {
  checkOptions(`replacing a ${type}`, options, [...TARGET_OPTIONS, ...RETENTION[type]]);
  const [old, retention] = [requireRef(draft.metadata, type, refName), retentionOf(type, options)];
  const stays = (options.snapshotId ?? options.asOf ?? options.ref) === undefined && Object.keys(retention).length > 0;
  const { snapshotId } = stays ? old : targetSnapshot(draft, options);
  draft.stage([{ action: 'set-snapshot-ref', refName, ref: { ...old, ...retention, snapshotId } }]);
}

export function removeRef(draft: Draft, type: RefType, refName: string): void {
  if (refName === MAIN_BRANCH) throw new ValidationError('"main" cannot be removed or renamed.');
  requireRef(draft.metadata, type, refName);
  draft.stage([{ action: 'remove-snapshot-ref', refName }]);
}

export function renameBranch(draft: Draft, name: string, refName: string): void {
  const ref = requireRef(draft.metadata, 'branch', name);
  checkUnused(draft.metadata, refName);
  removeRef(draft, 'branch', name);
  draft.stage([{ action: 'set-snapshot-ref', refName, ref }]);
}

export function moveBranch(draft: Draft, refName: string, target: Snapshot): void {
  const { snapshotId } = target;
  const old = draft.metadata.refs.get(refName);
  if (old?.snapshotId === snapshotId) return;
  if (refName === MAIN_BRANCH) draft.stage(updatesAcrossWidening(draft.metadata, target));
  draft.stage([{ action: 'set-snapshot-ref', refName, ref: { ...old, type: 'branch', snapshotId } }]);
}

export function setCurrent(draft: Draft, options: SnapshotTargetOptions): void {
  checkOptions('setCurrentSnapshot', options, TARGET_OPTIONS);
  if ((options.snapshotId ?? options.asOf ?? options.ref) === undefined)
    throw new ValidationError('setCurrentSnapshot needs a snapshotId, asOf or ref.');
  moveBranch(draft, MAIN_BRANCH, targetSnapshot(draft, options));
}

export function rollback(draft: Draft, options: SnapshotTargetOptions, branch: string = MAIN_BRANCH): void {
  const target = targetSnapshot(draft, options);
  if (!isAncestorOf(draft.metadata, target.snapshotId, branchHead(draft.metadata, branch))) {
    throw new ValidationError(
      `Snapshot ${target.snapshotId} is not an ancestor of "${branch}", so it cannot be rolled back to. setCurrentSnapshot and replaceBranch go to any snapshot.`,
    );
  }
  moveBranch(draft, branch, target);
}

/** `main` goes to what its readers saw at the time. Other branches have no log, so their commits' own times decide. */
export function rollbackToTime(draft: Draft, time: Date | number | string, branch: string = MAIN_BRANCH): void {
  const [{ metadata }, asOf] = [draft, toEpochMillis('The time', time)];
  const head = branchHead(metadata, branch);
  const seen = branch === MAIN_BRANCH ? targetSnapshot(draft, { asOf }) : head;
  const ancestors = new Set(Array.from(ancestorsOf(metadata, head), (snapshot) => snapshot.snapshotId));
  // What was current then may have been undone since, and a rollback does not bring it back.
  for (const { snapshot } of commitsOf(metadata, seen)) {
    if (snapshot.timestampMs <= asOf && ancestors.has(snapshot.snapshotId)) {
      moveBranch(draft, branch, snapshot);
      return;
    }
  }
  throw new NoSuchSnapshotError(`"${branch}" has no retained commit as of ${new Date(asOf).toISOString()}.`);
}

export function fastForward(draft: Draft, branch: string, to: string): void {
  checkName(branch);
  checkName(to);
  const head = branchHead(draft.metadata, branch);
  const target = targetSnapshot(draft, { ref: to });
  if (head && !isAncestorOf(draft.metadata, head.snapshotId, target)) {
    throw new ValidationError(
      `"${branch}" cannot be fast-forwarded to "${to}": its head, ${head.snapshotId}, is not an ancestor of "${to}", so commits would be dropped. Merge it instead, with mergeBranch or "icecore merge".`,
    );
  }
  moveBranch(draft, branch, target);
}
