// The tasks of a scan that the table's catalog plans.

import type { Snapshot } from '../../spec/snapshot.js';
import { allOf, type Expression, FALSE, TRUE } from '../expressions/expression.js';
import type { DataFile, ManifestEntry, ScanPlanner, TableState } from '../metadata/model.js';
import type { FileTask, PlanOptions } from './file-task.js';
import { residualOfFile } from './prune-files.js';

/** A plan does not say which commit added a file. */
const UNKNOWN_ORIGIN: Omit<ManifestEntry, 'file'> = {
  status: 'existing',
  snapshotId: -1n,
  sequenceNumber: Number.NaN,
  fileSequenceNumber: undefined,
  manifestPath: "(the catalog's scan plan)",
};

export async function plannedTasks(
  { metadata }: TableState,
  planner: ScanPlanner,
  snapshot: Snapshot,
  filter: Expression,
  { signal, observer }: PlanOptions,
): Promise<FileTask[]> {
  if (filter === FALSE) return [];
  const entryOf = (file: DataFile): ManifestEntry => ({ ...UNKNOWN_ORIGIN, file });
  return (await planner(metadata, snapshot, filter, signal)).flatMap((planned) => {
    // The planner may have been told only a part of the filter.
    const whole = allOf([filter, planned.residual]);
    const residual = whole === TRUE ? TRUE : residualOfFile(whole, metadata, planned.file);
    const entry = entryOf(planned.file);
    observer?.file(entry, residual !== FALSE);
    return residual === FALSE ? [] : [{ ...entry, deletes: planned.deleteFiles.map(entryOf), residual }];
  });
}
