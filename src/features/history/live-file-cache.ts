import { type Expression, FALSE, TRUE } from '../../engine/expressions/expression.js';
import {
  type ManifestEntry,
  type ManifestFile,
  mayHaveLiveFiles,
  type TableState,
} from '../../engine/metadata/model.js';
import { readLiveEntries } from '../../engine/metadata/read-manifest.js';
import { readManifestList } from '../../engine/metadata/read-manifest-list.js';
import { residualOfFile, residualOfManifest } from '../../engine/read/prune-files.js';
import type { Snapshot } from '../../spec/snapshot.js';
import { mapConcurrently } from '../../support/concurrency.js';

export interface LiveFile extends ManifestEntry {
  readonly residual: Expression;
}

const MANIFESTS_AT_ONCE = 16;
const MOST_KEPT_ENTRIES = 50_000;
const MOST_KEPT_LISTS = 16;

/** The live files that may match a filter, for a walk through snapshots. Neighbours share manifests, so recent ones are kept. */
export class LiveFileCache {
  readonly table: TableState;
  readonly #filter: Expression;
  readonly #lists = new Map<Snapshot | undefined, Promise<ManifestFile[]>>();
  readonly #entries = new Map<string, Promise<LiveFile[]>>();
  #kept = 0;

  constructor(table: TableState, filter: Expression = TRUE) {
    this.table = table;
    this.#filter = filter;
  }

  /** Oldest first. */
  manifestsOf(snapshot: Snapshot | undefined): Promise<ManifestFile[]> {
    const mayMatch = (manifest: ManifestFile) =>
      mayHaveLiveFiles(manifest) && residualOfManifest(this.#filter, this.table.metadata, manifest) !== FALSE;
    const list =
      this.#lists.get(snapshot) ?? readManifestList(this.table, snapshot).then((all) => all.filter(mayMatch).reverse());
    if (this.#lists.size >= MOST_KEPT_LISTS) this.#lists.clear();
    this.#lists.set(snapshot, list);
    return list;
  }

  async entriesOf(manifests: readonly ManifestFile[]): Promise<LiveFile[]> {
    const read = (manifest: ManifestFile) => {
      const entries = this.#entries.get(manifest.manifestPath) ?? this.#read(manifest);
      this.#entries.set(manifest.manifestPath, entries);
      return entries;
    };
    return (await mapConcurrently(manifests, MANIFESTS_AT_ONCE, read)).flat();
  }

  async #read(manifest: ManifestFile): Promise<LiveFile[]> {
    const entries = (await readLiveEntries(this.table, manifest))
      .map((entry) => ({ ...entry, residual: residualOfFile(this.#filter, this.table.metadata, entry.file) }))
      .filter(({ residual }) => residual !== FALSE);
    this.#kept += entries.length;
    if (this.#kept > MOST_KEPT_ENTRIES) {
      this.#entries.clear();
      this.#kept = 0;
    }
    return entries;
  }
}
