// The REST spec's `ScanTasks`, from JSON.

import { type Expression, TRUE } from '../../engine/expressions/expression.js';
import { type DataFile, FILE_CONTENTS, isDeletionVector, type PlannedFile } from '../../engine/metadata/model.js';
import { defaultFromJson } from '../../spec/default-values.js';
import type { PartitionTuple } from '../../spec/partition-spec.js';
import type { AnySchema } from '../../spec/schema.js';
import { partitionFields, specById, type TableMetadata } from '../../spec/table-metadata.js';
import { toDatum } from '../../spec/values.js';
import { WireObject } from '../../spec/wire.js';
import { UnsupportedFeatureError, ValidationError } from '../../support/errors.js';
import { type Json, stringifyJson } from '../../support/json.js';
import { filterFromJson } from './wire-filters.js';

export interface TaskPage {
  readonly tasks: readonly PlannedFile[];
  /** Each stands for another page. */
  readonly planTasks: readonly string[];
}

export function taskPageReader(metadata: TableMetadata, schema: AnySchema): (wire: WireObject) => TaskPage {
  // Most tasks of a plan have the same residual.
  const residuals = new Map<string, Expression>();
  const residualOf = (json: Json | undefined): Expression => {
    if (json === undefined) return TRUE;
    const text = stringifyJson(json);
    const residual = residuals.get(text) ?? filterFromJson(json, schema);
    residuals.set(text, residual);
    return residual;
  };
  return (wire) => {
    const deletes = (wire.optional('delete-files', 'array') ?? []).map((json) => fileFromJson(json, metadata));
    const vectors = new Map(deletes.filter(isDeletionVector).map((vector) => [vector.referencedDataFile, vector]));
    const deleteAt = (index: number, { filePath }: DataFile) => {
      const named = deletes[index];
      // Java 1.11 tells delete files apart by their paths, and so mixes up the vectors of one Puffin file.
      const isMixedUp = named && isDeletionVector(named) && (named.referencedDataFile ?? filePath) !== filePath;
      const found = isMixedUp ? vectors.get(filePath) : named;
      if (found && found.content !== 'data') return found;
      throw new ValidationError(`a task refers to delete file ${index}, which its page does not have`);
    };
    const tasks = (wire.optional('file-scan-tasks', 'array') ?? []).map((json) => {
      const task = new WireObject(json, 'a scan task');
      const file = fileFromJson(task.raw('data-file'), metadata);
      return {
        file,
        deleteFiles: [...new Set(task.optional('delete-file-references', 'integers'))].map((index) =>
          deleteAt(index, file),
        ),
        residual: residualOf(task.raw('residual-filter')),
      };
    });
    return { tasks, planTasks: wire.optional('plan-tasks', 'strings') ?? [] };
  };
}

/** Metrics are left out: the server has pruned by them, and Java does not write bounds as the spec says. */
function fileFromJson(json: Json | undefined, metadata: TableMetadata): DataFile {
  const wire = new WireObject(json, 'a file');
  const filePath = wire.string('file-path');
  // Java 1.10 and older write POSITION_DELETES.
  const named = wire.string('content').toLowerCase().replace('_', '-');
  const content = FILE_CONTENTS.find((each) => each === named);
  if (!content) throw new ValidationError(`${filePath} has the unknown content "${named}"`);
  if (wire.has('key-metadata')) {
    throw new UnsupportedFeatureError(`Cannot read ${filePath}: it is encrypted, and encryption is not supported.`);
  }
  const specId = wire.integer('spec-id');
  return {
    content,
    filePath,
    fileFormat: wire.string('file-format').toUpperCase(),
    specId,
    partition: partitionFromJson(wire.raw('partition'), metadata, specId),
    recordCount: wire.integer('record-count'),
    fileSizeInBytes: wire.integer('file-size-in-bytes'),
    splitOffsets: wire.optional('split-offsets', 'integers'),
    equalityIds: wire.optional('equality-ids', 'integers'),
    sortOrderId: wire.optional('sort-order-id', 'integer'),
    firstRowId: wire.optional('first-row-id', 'id'),
    referencedDataFile: wire.optional('referenced-data-file', 'string'),
    contentOffset: wire.optional('content-offset', 'integer'),
    contentSizeInBytes: wire.optional('content-size-in-bytes', 'integer'),
  };
}

/** A list in the spec's order or, from Java 1.10 and older, an object by field id. */
function partitionFromJson(json: Json | undefined, metadata: TableMetadata, specId: number): PartitionTuple {
  const spec = specById(metadata, specId);
  if (spec.fields.length === 0) return [];
  const values = Array.isArray(json)
    ? json
    : spec.fields.map(({ fieldId }) => new WireObject(json, 'a partition').raw(String(fieldId)));
  if (values.length !== spec.fields.length) {
    throw new ValidationError(`a partition has ${values.length} values, where its spec has ${spec.fields.length}`);
  }
  return partitionFields(metadata, spec).map(({ type }, i) => {
    const json = values[i];
    // The result of `day` is an int in the spec, and a date in Java.
    if (typeof json === 'number' && type.kind === 'date') return json;
    const value = defaultFromJson(type, json, 'initialDefault');
    return value === null ? null : toDatum(type, value);
  });
}
