// The tasks of a scan that the table's catalog plans.
import { allOf, type Expression, FALSE, TRUE } from '../expressions/expression.js';
import type { DataFile, ManifestEntry, ScanPlanner, TableState } from '../manifests/model.js';
import { manifestsWithheld } from '../manifests/read-manifest-list.js';
import type { Snapshot } from '../spec/snapshot.js';
import type { FileTask, PlanOptions } from './plan-files.js';
import { residualOfFile } from './prune-files.js';

/** A plan does not say which commit added a file, so whatever asks for that is refused rather than given a guess. */
class PlannedEntry implements ManifestEntry {
  readonly status = 'existing';
  readonly fileSequenceNumber = undefined;
  readonly manifestPath = "(the catalog's scan plan)";
  readonly file: DataFile;
  readonly #tableName: string;

  constructor(tableName: string, file: DataFile) {
    this.#tableName = tableName;
    this.file = file;
  }

  get snapshotId(): bigint {
    throw manifestsWithheld(this.#tableName);
  }

  get sequenceNumber(): number {
    throw manifestsWithheld(this.#tableName);
  }
}

export async function plannedTasks(
  { name, metadata }: TableState,
  planner: ScanPlanner,
  snapshot: Snapshot,
  filter: Expression,
  { signal, observer }: PlanOptions,
): Promise<FileTask[]> {
  if (filter === FALSE) return [];
  return (await planner(metadata, snapshot, filter, signal)).flatMap((planned) => {
    // The planner may have been told only a part of the filter.
    const whole = allOf([filter, planned.residual]);
    const residual = whole === TRUE ? TRUE : residualOfFile(whole, metadata, planned.file);
    const entry = new PlannedEntry(name, planned.file);
    observer?.file(entry, residual !== FALSE);
    if (residual === FALSE) return [];
    const deletes = planned.deleteFiles.map((file) => new PlannedEntry(name, file));
    return [Object.assign(entry, { deletes, residual })];
  });
}
