import { DELETE_FILE_PATH } from '../../spec/metadata-columns.js';
import { isUnpartitioned, partitionKey } from '../../spec/partition-spec.js';
import { specById, type TableMetadata } from '../../spec/table-metadata.js';
import { compareBytes, decodeUtf8 } from '../../support/bytes.js';
import { CorruptFileError } from '../../support/errors.js';
import { type DataFile, isDeletionVector, type ManifestEntry } from '../metadata/model.js';

const NONE: readonly ManifestEntry[] = [];

/** The one data file that a delete file is about, if it is about only one. */
export function referencedDataFile(file: DataFile): string | undefined {
  if (file.content !== 'position-deletes') return undefined;
  if (file.referencedDataFile !== undefined) return file.referencedDataFile;
  const [lower, upper] = [file.lowerBounds?.get(DELETE_FILE_PATH.id), file.upperBounds?.get(DELETE_FILE_PATH.id)];
  return lower && upper && compareBytes(lower, upper) === 0 ? decodeUtf8(lower) : undefined;
}

/** Finds the delete files that apply to a data file, by the spec's rules of scope. */
export class DeleteIndex {
  readonly #byPath = new Map<string, ManifestEntry[]>();
  readonly #byPartition = new Map<string, ManifestEntry[]>();
  readonly #global: ManifestEntry[] = [];
  readonly #isEmpty: boolean;

  constructor(metadata: TableMetadata, deletes: readonly ManifestEntry[]) {
    this.#isEmpty = deletes.length === 0;
    for (const entry of deletes) {
      const { file } = entry;
      const path = referencedDataFile(file);
      const [groups, key] =
        path === undefined ? [this.#byPartition, partitionKey(file.specId, file.partition)] : [this.#byPath, path];
      if (file.content === 'equality-deletes' && isUnpartitioned(specById(metadata, file.specId)))
        this.#global.push(entry);
      else if (!groups.get(key)?.push(entry)) groups.set(key, [entry]);
    }
  }

  deletesFor({ file, sequenceNumber }: ManifestEntry): readonly ManifestEntry[] {
    if (this.#isEmpty) return NONE;
    const candidates = [
      this.#byPath.get(file.filePath),
      this.#byPartition.get(partitionKey(file.specId, file.partition)),
      this.#global,
    ];
    // Position deletes reach the files of their own commit; equality deletes only older ones.
    const deletes = candidates
      .flatMap((entries) => entries ?? NONE)
      .filter((entry) => entry.sequenceNumber >= sequenceNumber + (entry.file.content === 'equality-deletes' ? 1 : 0));
    const vectors = deletes.filter((entry) => isDeletionVector(entry.file));
    if (vectors.length > 1) {
      throw new CorruptFileError(
        `The manifest ${vectors[1].manifestPath} gives ${file.filePath} a second deletion vector.`,
      );
    }
    // A deletion vector holds all that earlier position deletes did.
    return deletes.filter(
      (entry) => vectors.length === 0 || entry === vectors[0] || entry.file.content === 'equality-deletes',
    );
  }
}
