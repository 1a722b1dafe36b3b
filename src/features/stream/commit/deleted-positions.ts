// The position deletes of a table's files, read once, and added to at a cost that does not grow with them.
import { writePositionDeletes } from '../../../engine/files/delete-writer.js';
import { type DataFile, fileIdentity, type ManifestEntry, type TableState } from '../../../engine/metadata/model.js';
import { referencedDataFile } from '../../../engine/read/delete-index.js';
import { countBelow, DeleteLoader, union } from '../../../engine/read/delete-loader.js';
import type { FileTask } from '../../../engine/read/file-task.js';
import { currentSchema } from '../../../spec/table-metadata.js';
import { mapConcurrently } from '../../../support/concurrency.js';
import { Lru } from '../../../support/lru.js';

/** Positions of 8 bytes each. */
const MOST_KEPT = 2 ** 22;

export function positionDeletesOf({ deletes }: FileTask): ManifestEntry[] {
  return deletes.filter(({ file }) => file.content === 'position-deletes');
}

export function includes(ascending: Float64Array, position: number): boolean {
  return ascending[countBelow(ascending, position)] === position;
}

export class DeletedPositions {
  /** By delete file and data file. */
  readonly #kept = new Lru<Float64Array>(MOST_KEPT);

  /** An ascending list for each of these delete files. */
  load(table: TableState, task: FileTask, entries = positionDeletesOf(task)): Promise<Float64Array[]> {
    const loader = new DeleteLoader(table, currentSchema(table.metadata));
    return mapConcurrently(entries, 4, async (entry) => {
      const name = nameOf(entry.file, task.file);
      const positions = this.#kept.get(name) ?? (await loader.load(task.file.filePath, [entry])).positions;
      this.#keep(name, positions);
      return positions;
    });
  }

  /**
   * A deletion vector must hold all of its file's deletes. In v2 the new file takes in only those that are not much
   * larger than it, so each data file has a few, and each position is written a few times.
   */
  async write(
    table: TableState,
    deleted: readonly { readonly task: FileTask; readonly positions: Float64Array }[],
  ): Promise<{ added: DataFile[]; removed: ManifestEntry[] }> {
    const isVector = table.metadata.formatVersion >= 3;
    const removed: ManifestEntry[] = [];
    const all = await mapConcurrently(deleted, 8, async ({ task, positions }) => {
      const absorbed: ManifestEntry[] = [];
      let count = positions.length;
      for (const entry of positionDeletesOf(task).sort((a, b) => a.file.recordCount - b.file.recordCount)) {
        const isOwn = referencedDataFile(entry.file) !== undefined;
        if (!isVector && !(isOwn && entry.file.recordCount <= Math.max(4 * count, 4096))) continue;
        absorbed.push(entry);
        count += entry.file.recordCount;
        if (isOwn) removed.push(entry);
      }
      const earlier = await this.load(table, task, absorbed);
      for (const entry of absorbed) this.#kept.delete(nameOf(entry.file, task.file));
      return { dataFile: task.file, positions: earlier.reduce(union, positions) };
    });
    const added = await writePositionDeletes(table, all);
    for (const [index, { dataFile, positions }] of all.entries()) this.#keep(nameOf(added[index], dataFile), positions);
    return { added, removed };
  }

  #keep(name: string, positions: Float64Array): void {
    this.#kept.set(name, positions, positions.length + 64);
  }
}

function nameOf(deleteFile: DataFile, dataFile: DataFile): string {
  return `${fileIdentity(deleteFile)}\n${dataFile.filePath}`;
}
