// What a whole commit did with each manifest and file. `table.anatomy()` tells the same of one snapshot, and reads all.

import type { DataFile, ManifestFile, TableState } from '../../../engine/metadata/model.js';
import { readManifest } from '../../../engine/metadata/read-manifest.js';
import { readManifestList } from '../../../engine/metadata/read-manifest-list.js';
import { READS_AT_ONCE } from '../../../engine/metadata/walk.js';
import type { Commit } from '../../../features/history/commits.js';
import { mapConcurrently } from '../../../support/concurrency.js';
import { throwIfAborted } from '../../../support/errors.js';
import type { Query } from './query.js';
import { commitUpTo } from './timeline.js';

export const CHANGES = ['added', 'removed', 'shared'] as const;
type Change = (typeof CHANGES)[number];

interface Manifest {
  readonly file: ManifestFile;
  /** An `interim` one is listed only by an earlier snapshot of the commit, and tells what that step removed. */
  readonly change: 'added' | 'interim' | 'shared';
}

interface File {
  readonly file: DataFile;
  readonly change: Change;
}

/** Reads each manifest at most once. */
export class CommitFiles {
  readonly #table: TableState;
  readonly #signal: AbortSignal;
  readonly #steps: Set<bigint>;
  readonly #files = new Map<Manifest, Promise<File[]>>();
  readonly commit: Commit | undefined;

  constructor(table: TableState, query: Query) {
    const snapshot = query.snapshot(table.metadata);
    this.commit = snapshot && commitUpTo(table.metadata, snapshot);
    this.#table = table;
    this.#signal = query.signal;
    this.#steps = new Set(this.commit?.steps.map((step) => step.snapshotId));
  }

  /** The commit's own come first. */
  async manifests(): Promise<Manifest[]> {
    const steps = this.commit?.steps ?? [];
    const lists = await mapConcurrently(steps, READS_AT_ONCE, (step) => readManifestList(this.#table, step));
    const last = lists.pop() ?? [];
    const isOwn = (file: ManifestFile) => this.#steps.has(file.addedSnapshotId);
    const earlier = lists.flat().filter((file) => isOwn(file) && file.deletedFilesCount !== 0);
    const interim = new Map(earlier.map((file) => [file.manifestPath, file]));
    for (const file of last) interim.delete(file.manifestPath);
    return [
      ...last.filter(isOwn).map((file): Manifest => ({ file, change: 'added' })),
      ...Array.from(interim.values(), (file): Manifest => ({ file, change: 'interim' })),
      ...last.filter((file) => !isOwn(file)).map((file): Manifest => ({ file, change: 'shared' })),
    ];
  }

  /** Those that changed come first. */
  filesIn(manifest: Manifest): Promise<File[]> {
    const files = this.#files.get(manifest) ?? this.#read(manifest);
    this.#files.set(manifest, files);
    return files;
  }

  /** A shared manifest is not read, as the manifest list has its counts. */
  async countsIn(manifest: Manifest): Promise<Record<Change, number>> {
    const { addedFilesCount: added, existingFilesCount: existing } = manifest.file;
    const counts = { added: 0, removed: 0, shared: 0 };
    if (manifest.change === 'shared' && added !== undefined && existing !== undefined) counts.shared = added + existing;
    else for (const { change } of await this.filesIn(manifest)) counts[change]++;
    return counts;
  }

  async #read(manifest: Manifest): Promise<File[]> {
    throwIfAborted(this.#signal);
    const files = (await readManifest(this.#table, manifest.file)).flatMap(({ file, status, snapshotId }): File[] => {
      const isOwn = this.#steps.has(snapshotId);
      if (status === 'deleted') return isOwn ? [{ file, change: 'removed' }] : [];
      return manifest.change === 'interim' ? [] : [{ file, change: isOwn ? 'added' : 'shared' }];
    });
    return files.sort((a, b) => CHANGES.indexOf(a.change) - CHANGES.indexOf(b.change));
  }
}
