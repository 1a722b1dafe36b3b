// Registers Parquet files that already exist, where they are, without rewriting them.

import { NAME_MAPPING_PROPERTY, nameMappingOf, parseNameMapping, shadowedField } from '../../spec/name-mapping.js';
import type { Snapshot } from '../../spec/snapshot.js';
import { branchHead, currentSchema } from '../../spec/table-metadata.js';
import { absoluteLocation, canonicalLocation } from '../../storage/locations.js';
import { mapConcurrently } from '../../support/concurrency.js';
import { throwIfAborted, ValidationError } from '../../support/errors.js';
import { describeParquetFile } from '../files/existing-file.js';
import type { DataFile, TableState } from '../metadata/model.js';
import { planFiles } from '../read/plan-files.js';
import { appendFiles, checkStillFits } from './append.js';
import { claimAddedFiles } from './claim-added-files.js';
import type { Draft } from './commit/draft.js';
import type { Operation } from './commit/operation.js';
import { targetOf, type WriteOptions } from './write-options.js';

export async function prepareAddFiles(
  table: TableState,
  paths: readonly string[],
  options: WriteOptions,
): Promise<Operation<Snapshot>> {
  if (!Array.isArray(paths) || paths.some((path) => typeof path !== 'string')) {
    throw new ValidationError('addFiles takes an array of the locations of Parquet files.');
  }
  targetOf(table.metadata, options);
  const { fields } = currentSchema(table.metadata);
  const recorded = table.metadata.properties[NAME_MAPPING_PROPERTY];
  const mapping = nameMappingOf(fields, recorded === undefined ? [] : parseNameMapping(recorded));
  const shadowed = shadowedField(fields, mapping);
  const progress = { rows: 0, bytes: 0, files: 0 };
  const described = await mapConcurrently(paths, 8, async (path) => {
    throwIfAborted(options.signal);
    const each = await describeParquetFile(table, absoluteLocation(path), shadowed ? nameMappingOf(fields) : mapping);
    if (shadowed && !each.hasIds) {
      throw new ValidationError(
        `${path} has no field ids, and in files that were added to ${table.name} earlier, "${shadowed.name}" is another column. Append its rows instead. Or rewrite all files, expire the older snapshots, and remove the property ${NAME_MAPPING_PROPERTY}.`,
      );
    }
    progress.rows += each.file.recordCount;
    progress.bytes += each.file.fileSizeInBytes;
    progress.files++;
    options.onProgress?.({ ...progress });
    return each;
  });
  const append = appendExistingFiles(
    table,
    described.map(({ file }) => file),
    options,
  );
  let claiming: Promise<void> | undefined;
  return {
    async apply(draft) {
      if (described.some(({ hasIds }) => !hasIds)) {
        // The names are those that the files were checked by, whatever has been renamed since.
        const text = JSON.stringify(nameMappingOf(currentSchema(draft.metadata).fields, mapping));
        if (text !== draft.metadata.properties[NAME_MAPPING_PROPERTY]) {
          draft.stage([{ action: 'set-properties', updates: { [NAME_MAPPING_PROPERTY]: text } }]);
        }
      }
      const snapshot = await append.apply(draft);
      claiming ??= claimAddedFiles(table, paths.map(absoluteLocation));
      await claiming;
      return snapshot;
    },
  };
}

/** Appends files that this commit did not write, and so never deletes. None may be in the table already. */
export function appendExistingFiles(
  table: TableState,
  files: readonly DataFile[],
  options: WriteOptions,
): Operation<Snapshot> {
  const locations = new Set<string>();
  for (const { filePath } of files) {
    if (locations.has(canonicalLocation(filePath))) throw new ValidationError(`${filePath} is given twice.`);
    locations.add(canonicalLocation(filePath));
  }
  const check = (draft: Draft) => checkStillFits(table, files, draft);
  const append = appendFiles(table, { files, check, discard: async () => {} }, options);
  return {
    async apply(draft) {
      const live = await planFiles(draft, branchHead(draft.metadata, options.branch));
      const again = live.find(({ file }) => locations.has(canonicalLocation(file.filePath)));
      if (again)
        throw new ValidationError(
          `${again.file.filePath} is already in ${draft.name}; adding it again would double its rows.`,
        );
      return append.apply(draft);
    },
  };
}
