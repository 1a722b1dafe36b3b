import type { Expression } from '../expressions/expression.js';
import type { ManifestEntry, ManifestFile } from '../metadata/model.js';
import type { SearchCache } from './search-cache.js';

/** A live data file, the delete files that apply to it, and the part of the filter that its rows must still pass. */
export interface FileTask extends ManifestEntry {
  readonly deletes: readonly ManifestEntry[];
  readonly residual: Expression;
}

export interface PlanOptions {
  readonly signal?: AbortSignal;
  /** The tasks then hold its entries, and must not reach a user. */
  readonly cache?: SearchCache;
  /** Told of each manifest, and of each live data file in those that are read. */
  readonly observer?: {
    manifest(manifest: ManifestFile, isKept: boolean): void;
    file(entry: ManifestEntry, isKept: boolean): void;
  };
}
