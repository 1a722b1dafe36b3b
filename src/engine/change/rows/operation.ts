// A row change as a replayable operation. It keeps its plan while the files that it rests on are unchanged.

import { schemaToJson } from '../../../spec/schema-json.js';
import type { Snapshot, SnapshotOperation } from '../../../spec/snapshot.js';
import { branchHead, currentSchema, defaultSpec, type TableMetadata } from '../../../spec/table-metadata.js';
import { choiceProperty } from '../../../spec/table-properties.js';
import { stringifyJson } from '../../../support/json.js';
import { type DataFile, fileIdentity, type ManifestEntry, type TableState } from '../../metadata/model.js';
import type { FileTask } from '../../read/file-task.js';
import { planFiles } from '../../read/plan-files.js';
import type { Draft } from '../commit/draft.js';
import type { Operation } from '../commit/operation.js';
import { newSnapshotId, produceSnapshot, type SnapshotTarget } from '../commit/snapshot-producer.js';
import { targetOf, type WriteOptions } from '../write-options.js';
import { planRowChange, type RowPlan } from './plan.js';
import type { RowChange, RowCounts } from './row-change.js';

/** What `delete`, `update`, `upsert` and `merge` resolve to. */
export class RowChangeResult implements RowCounts {
  /** `undefined` if no row changed. */
  readonly snapshot: Snapshot | undefined;
  readonly rowsInserted: number;
  readonly rowsUpdated: number;
  readonly rowsDeleted: number;

  constructor(snapshot: Snapshot | undefined, counts?: RowCounts) {
    this.snapshot = snapshot;
    this.rowsInserted = counts?.rowsInserted ?? 0;
    this.rowsUpdated = counts?.rowsUpdated ?? 0;
    this.rowsDeleted = counts?.rowsDeleted ?? 0;
  }

  toJSON(): Record<string, unknown> {
    const { rowsInserted, rowsUpdated, rowsDeleted } = this;
    return { snapshot: this.snapshot?.toJSON() ?? null, rowsInserted, rowsUpdated, rowsDeleted };
  }
}

/** A data file's rows are the same for as long as this is. */
export function contentSignature({ file, deletes }: FileTask): string {
  return [file.filePath, file.firstRowId, ...deletes.map((entry) => fileIdentity(entry.file)).sort()].join('\n');
}

/** A plan's files fit the table for as long as this is the same. */
export function shapeOf(metadata: TableMetadata): string {
  return stringifyJson([metadata.formatVersion, schemaToJson(currentSchema(metadata)), defaultSpec(metadata)]);
}

/**
 * Plans a change, and plans it again only after a true conflict. Conflicts are found by comparing the files that the
 * change's filter reaches then and now, which also holds across rollbacks and expired snapshots. Under serializable
 * isolation any difference is one; under snapshot isolation, only a difference in the files that lose rows.
 */
export class RowPlanner {
  readonly #change: RowChange;
  readonly #options: WriteOptions;
  #last: { table: TableState; shape: string; read: ReadonlySet<string>; plan: RowPlan } | undefined;

  constructor(change: RowChange, options: WriteOptions) {
    this.#change = change;
    this.#options = options;
  }

  async planFor(draft: Draft): Promise<RowPlan> {
    const { metadata } = draft;
    const schema = currentSchema(metadata);
    const matcher = this.#change.matcher(schema);
    const planned = await planFiles(draft, branchHead(metadata, this.#options.branch), matcher.filter, this.#options);
    const tasks = planned.filter((task) => matcher.scope?.(task) !== 'none');
    const read = new Set(tasks.map(contentSignature));
    const shape = shapeOf(metadata);
    const last = this.#last;
    if (last?.shape === shape) {
      const isSerializable =
        choiceProperty(metadata.properties, `write.${this.#change.kind}.isolation-level`) === 'serializable';
      const relied = isSerializable ? [...last.read] : last.plan.touched.map(contentSignature);
      if (relied.every((signature) => read.has(signature)) && (!isSerializable || read.size === last.read.size))
        return last.plan;
    }
    await this.discard();
    const plan = await planRowChange(draft, tasks, this.#change, matcher, this.#options);
    this.#last = { table: draft.base, shape, read, plan };
    return plan;
  }

  async discard(): Promise<void> {
    const last = this.#last;
    this.#last = undefined;
    if (last) await discardPlan(last.table, last.plan);
  }
}

export async function discardPlan({ io }: TableState, { added }: RowPlan): Promise<void> {
  await io.delete([...new Set(added.map((file) => file.filePath))]).catch(() => {});
}

function operationOf(added: readonly DataFile[], removed: readonly ManifestEntry[]): SnapshotOperation {
  if (!added.some((file) => file.content === 'data')) return 'delete';
  return removed.length === 0 && added.every((file) => file.content === 'data') ? 'append' : 'overwrite';
}

/** Stages a plan as one snapshot, or as none if it changes nothing. */
export async function stagePlan(
  draft: Draft,
  { added, removed }: Pick<RowPlan, 'added' | 'removed'>,
  target: SnapshotTarget,
  snapshotId: bigint,
): Promise<Snapshot | undefined> {
  if (added.length === 0 && removed.length === 0) return undefined;
  return produceSnapshot(draft, { ...target, snapshotId, operation: operationOf(added, removed), added, removed });
}

export function rowChangeOperation(
  table: TableState,
  change: RowChange,
  options: WriteOptions,
): Operation<RowChangeResult> {
  const [snapshotId, asked] = [newSnapshotId(), targetOf(table.metadata, options)];
  const target = { ...asked, properties: { ...asked.properties, ...change.summary } };
  const planner = new RowPlanner(change, options);
  return {
    async apply(draft) {
      const plan = await planner.planFor(draft);
      return new RowChangeResult(await stagePlan(draft, plan, target, snapshotId), plan.counts);
    },
    discard: () => planner.discard(),
    release: change.release,
  };
}
