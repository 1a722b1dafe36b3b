import { NamedBatch } from '../../columns/convert/conform.js';
import type { Batch } from '../../columns/vector/vector.js';
import type { AnySchema } from '../../spec/schema.js';
import type { Snapshot } from '../../spec/snapshot.js';
import { currentSchema } from '../../spec/table-metadata.js';
import { childFields, type NestedField, withChildFields } from '../../spec/types.js';
import { CommitConflictError } from '../../support/errors.js';
import { batchesOf } from '../files/data-source.js';
import { writeDataFiles } from '../files/data-writer.js';
import type { DataFile, TableState } from '../metadata/model.js';
import type { Draft } from './commit/draft.js';
import type { Operation } from './commit/operation.js';
import { newSnapshotId, produceSnapshot } from './commit/snapshot-producer.js';
import { targetOf, type WriteOptions } from './write-options.js';

/** Data files that were written for a commit to come. */
export interface NewFiles {
  readonly files: readonly DataFile[];
  /** Throws if the table has changed so that the files no longer fit it. */
  check(draft: Draft): void;
  discard(): Promise<void>;
}

export async function writeNewFiles(
  table: TableState,
  data: unknown,
  { signal, onProgress }: WriteOptions,
  syncsLate = false,
): Promise<NewFiles> {
  const schema = currentSchema(table.metadata);
  const batches = batchesOf(data, schema.fields, table.name, signal);
  const files = await writeDataFiles(table, batches, { signal, onProgress, syncsLate });
  return {
    files,
    check: (draft) => checkStillFits(table, files, draft),
    discard: () => table.io.delete(files.map((file) => file.filePath)),
  };
}

export function checkStillFits(
  writtenFor: TableState,
  files: readonly DataFile[],
  { metadata, name }: TableState,
): void {
  if (files.length === 0) return;
  const [then, now] = [currentSchema(writtenFor.metadata), currentSchema(metadata)];
  const unmet = then !== now && unmetRequirement(then, now.fields);
  if (unmet) {
    throw new CommitConflictError(
      `While rows were written to ${name}, "${unmet.name}" became a required column. Write them again.`,
    );
  }
  const replaced = then !== now && replacedField(then, now);
  if (replaced) {
    throw new CommitConflictError(
      `While rows were written to ${name}, "${replaced}" was replaced by another column of that name. Write them again.`,
    );
  }
  if (!metadata.partitionSpecs.some((spec) => spec.specId === files[0].specId)) {
    throw new CommitConflictError(
      `While rows were written to ${name}, their partition spec was removed. Write them again.`,
    );
  }
}

/** As when a stream makes a long a double. The files' values would not show in the new column. */
function replacedField(written: AnySchema, now: AnySchema): string | undefined {
  const gone = written.fieldIds().filter((id) => !now.findField(id));
  return gone
    .map((id) => written.findColumnName(id) as string)
    .find((name) => {
      const successor = now.findField(name);
      return successor && !written.findField(successor.id);
    });
}

function unmetRequirement(written: AnySchema, fields: readonly NestedField[]): NestedField | undefined {
  for (const field of fields) {
    const before = written.findField(field.id);
    if (field.required && !(before ? before.required : field.initialDefault !== undefined)) return field;
    const inner = before && unmetRequirement(written, childFields(field.type));
    if (inner) return inner;
  }
  return undefined;
}

export function appendFiles(
  table: TableState,
  { files, check, discard }: NewFiles,
  options: WriteOptions,
): Operation<Snapshot> {
  const [snapshotId, target] = [newSnapshotId(), targetOf(table.metadata, options)];
  return {
    apply(draft) {
      check(draft);
      return produceSnapshot(draft, { ...target, snapshotId, operation: 'append', added: files });
    },
    discard,
  };
}

export async function prepareAppend(
  table: TableState,
  data: unknown,
  options: WriteOptions,
): Promise<Operation<Snapshot>> {
  targetOf(table.metadata, options);
  return appendFiles(table, await writeNewFiles(table, data, options, true), options);
}

/** For batches that were made under an earlier schema, whose columns may have been renamed since. */
export function prepareAppendById(
  table: TableState,
  fields: readonly NestedField[],
  batches: readonly Batch[],
  options: WriteOptions,
): Promise<Operation<Snapshot>> {
  const schema = currentSchema(table.metadata);
  const renamed = (field: NestedField): NestedField => ({
    ...field,
    name: schema.findField(field.id)?.name ?? field.name,
    type: withChildFields(field.type, childFields(field.type).map(renamed)),
  });
  const named = fields.map(renamed);
  return prepareAppend(
    table,
    batches.map((batch) => new NamedBatch(named, batch)),
    options,
  );
}
