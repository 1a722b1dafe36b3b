import { checkWriteOptions, type WriteOptions } from '../operations/write-options.js';
import { type ColumnType, fieldOf } from '../spec/schema-builder.js';
import { parsePrimitiveType } from '../spec/schema-json.js';
import type { IcebergType } from '../spec/types.js';
import { ValidationError } from '../support/errors.js';
import { checkChoice, isPlainObject } from '../support/options.js';
import type { OptionWords } from './option-words.js';
import {
  checkReadOptions,
  IMPORT_MODES,
  type ImportMode,
  isTextList,
  optionCheck,
  READ_OPTIONS,
  type ReadOptions,
} from './options.js';
import type { ImportProgress } from './prepare-import.js';

export interface ImportOptions extends ReadOptions, Omit<WriteOptions, 'onProgress'> {
  /** `append` by default. */
  readonly mode?: ImportMode;
  /** What identifies a row in an upsert or overwrite; by default the identifier fields. In a new table it becomes those. */
  readonly key?: string | readonly string[];
  /** Reads and checks every row, and changes nothing. */
  readonly dryRun?: boolean;
  /** Types in place of the inferred ones, such as `{ zip: 'string', price: t.decimal(10, 2) }`. */
  readonly types?: Readonly<Record<string, string | ColumnType>>;
  /** Adds the columns that the table lacks, and widens those that are too narrow, in the same commit. */
  readonly evolveSchema?: boolean;
  /** For a new table, as in `createTable`. */
  readonly partitionBy?: readonly string[];
  readonly sortBy?: readonly string[];
  /** Hears each notice at once, and so also those before a failure. */
  readonly onNotice?: (message: string) => void;
  readonly onProgress?: (progress: ImportProgress) => void;
}

const OWN_OPTIONS = ['mode', 'key', 'dryRun', 'types', 'evolveSchema', 'partitionBy', 'sortBy', 'onNotice'];

export function checkImportOptions(options: ImportOptions, option: OptionWords): void {
  const checkOption = optionCheck(option);
  checkWriteOptions('importFiles', options as WriteOptions, [...OWN_OPTIONS, ...READ_OPTIONS]);
  checkReadOptions(options, option);
  checkChoice('mode', options.mode, IMPORT_MODES);
  checkOption('key', options.key, (key) => isTextList([key].flat()) && key.length > 0, "a column's name, or several");
  checkOption('types', options.types, isPlainObject, "an object such as { zip: 'string' }");
  checkOption('onNotice', options.onNotice, (listener) => typeof listener === 'function', 'a function');
  for (const name of ['dryRun', 'evolveSchema', 'keepSpaces', 'keepFormulas'] as const) {
    checkOption(name, options[name], (value) => typeof value === 'boolean', 'true or false');
  }
  if (options.key !== undefined && (options.mode ?? 'append') === 'append') {
    throw new ValidationError(
      `A key is only for an upsert or an overwrite. Give ${option('mode')}, or leave out ${option('key')}.`,
    );
  }
}

export function typeOverrides({ types = {} }: ImportOptions): Map<string, IcebergType> {
  return new Map(
    Object.entries(types).map(([name, type]) => [
      name,
      typeof type === 'string' ? parsePrimitiveType(type) : fieldOf(name, type).type,
    ]),
  );
}
