import { indicesOf } from '../../columns/vector/select.js';
import { partitionKey } from '../../spec/partition-spec.js';
import type { Snapshot } from '../../spec/snapshot.js';
import { currentSchema, defaultSpec } from '../../spec/table-metadata.js';
import { booleanProperty } from '../../spec/table-properties.js';
import { CommitConflictError, ValidationError } from '../../support/errors.js';
import { TRUE } from '../expressions/expression.js';
import { Partitioner } from '../files/partitioner.js';
import type { TableState } from '../metadata/model.js';
import { appendFiles, type NewFiles, writeNewFiles } from './append.js';
import type { Operation } from './commit/operation.js';
import { newSnapshotId, produceSnapshot } from './commit/snapshot-producer.js';
import { deleteChange } from './rows/delete.js';
import { RowPlanner, stagePlan } from './rows/operation.js';
import type { RowChange } from './rows/row-change.js';
import { targetOf, type WriteOptions } from './write-options.js';

export async function prepareOverwrite(
  table: TableState,
  data: unknown,
  options: WriteOptions & { rowFilter?: unknown },
): Promise<Operation<Snapshot>> {
  const change = deleteChange(options.rowFilter ?? 'true', 'overwrite');
  // A bad filter or branch is refused before any data is written.
  change.matcher(currentSchema(table.metadata));
  targetOf(table.metadata, options);
  return replace(table, change, await writeNewFiles(table, data, options), options);
}

/** Replaces the partitions that the data has rows for. Files of older specs are sorted out row by row. */
export async function prepareOverwritePartitions(
  table: TableState,
  data: unknown,
  options: WriteOptions,
): Promise<Operation<Snapshot>> {
  targetOf(table.metadata, options);
  const spec = defaultSpec(table.metadata);
  if (spec.fields.every(({ transform }) => transform.kind === 'void')) {
    throw new ValidationError(
      `${table.name} is not partitioned, so overwritePartitions would replace all of its rows. To do that, call overwrite; to replace some, give it a rowFilter.`,
    );
  }
  const written = await writeNewFiles(table, data, options);
  const replaced = new Set(written.files.map((file) => partitionKey(spec.specId, file.partition)));
  const change: RowChange = {
    kind: 'delete',
    matcher(schema) {
      const hasSameSources = spec.fields.every(
        ({ sourceId }) =>
          schema.findField(sourceId)?.type.kind === currentSchema(table.metadata).findField(sourceId)?.type.kind,
      );
      if (!hasSameSources)
        throw new CommitConflictError(`Another commit changed a column that ${table.name} is partitioned by.`);
      const partitioner = new Partitioner(spec, schema);
      const isReplaced: number[] = [];
      return {
        filter: TRUE,
        scope({ file }) {
          if (file.specId !== spec.specId) return replaced.size > 0 ? 'some' : 'none';
          return replaced.has(partitionKey(file.specId, file.partition)) ? 'all' : 'none';
        },
        judge(rows) {
          const ids = partitioner.assignStored(rows);
          for (const partition of partitioner.partitions.slice(isReplaced.length))
            isReplaced.push(Number(replaced.has(partitionKey(spec.specId, partition))));
          return { deleted: indicesOf(Uint8Array.from(ids, (id) => isReplaced[id])) };
        },
      };
    },
  };
  return replace(table, change, written, options);
}

/** Removes rows and adds files, in two snapshots as PyIceberg does or in one as Java does. */
function replace(table: TableState, change: RowChange, written: NewFiles, options: WriteOptions): Operation<Snapshot> {
  const [snapshotId, target] = [newSnapshotId(), targetOf(table.metadata, options)];
  const planner = new RowPlanner({ ...change, isUncounted: true }, { ...options, onProgress: undefined });
  const append = appendFiles(table, written, options);
  return {
    async apply(draft) {
      const plan = await planner.planFor(draft);
      // A staged write is published by its one snapshot.
      const isSingle =
        target.isStaged ||
        draft.takesOneSnapshot ||
        booleanProperty(draft.metadata.properties, 'icecore.overwrite.single-snapshot');
      if (!isSingle || plan.touched.length === 0) {
        await stagePlan(draft, plan, target, snapshotId);
        return append.apply(draft);
      }
      written.check(draft);
      return produceSnapshot(draft, {
        ...target,
        snapshotId,
        operation: 'overwrite',
        added: [...plan.added, ...written.files],
        removed: plan.removed,
      });
    },
    async discard() {
      await Promise.allSettled([planner.discard(), written.discard()]);
    },
  };
}
