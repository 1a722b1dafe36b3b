import type { Expression } from '../expressions/expression.js';
import type { ManifestEntry, ManifestFile } from '../metadata/model.js';

/** A live data file, the delete files that apply to it, and the part of the filter that its rows must still pass. */
export interface FileTask extends ManifestEntry {
  readonly deletes: readonly ManifestEntry[];
  readonly residual: Expression;
}

export interface PlanOptions {
  readonly signal?: AbortSignal;
  /** Told of each manifest, and of each live data file in those that are read. */
  readonly observer?: {
    manifest(manifest: ManifestFile, isKept: boolean): void;
    file(entry: ManifestEntry, isKept: boolean): void;
  };
}
