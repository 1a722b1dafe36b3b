// Hive, Spark and pyarrow leave a partition column out of the files, and put it in the folders' names.
import { NamedBatch } from '../../../columns/convert/conform.js';
import { convertEach, fromValues } from '../../../columns/convert/from-values.js';
import { locatorOfChild } from '../../../columns/convert/row-locator.js';
import { repeat } from '../../../columns/vector/datums.js';
import type { NestedField } from '../../../spec/types.js';
import { describeValue } from '../../../support/options.js';
import { atRows, type FileReader, type PlacedBatch, type ReadContext } from '../file-reader.js';
import { cellToValue } from '../json/json-to-value.js';
import { NameMatcher } from '../match-names.js';
import { Conventions } from '../text/conventions.js';
import { inferType } from '../text/infer-type.js';
import { TextProfile } from '../text/profile.js';
import type { Input } from './folder-values.js';

interface FolderColumn {
  readonly name: string;
  readonly text: string | null;
  /** Of all the folders with this key, so that they agree on a type. */
  readonly profile: TextProfile;
  readonly conventions: Conventions;
}

/** Gives each reader the columns of its input's folders, except those that the file has itself. */
export function withFolderColumns(
  readers: readonly FileReader[],
  inputs: readonly Input[],
  context: ReadContext,
  mayAdd: boolean,
): FileReader[] {
  const { notice, option, options } = context;
  const table = new NameMatcher(context.tableColumns ?? []);
  const profiles = new Map<string, TextProfile>();
  // Programs name these folders, so a point is never a separator of thousands.
  const conventions = new Conventions("The folders' names", [], {
    ...context,
    options: { ...options, decimalMark: '.' },
  });
  return readers.map((reader, index) => {
    const own = new NameMatcher(reader.names);
    const columns: FolderColumn[] = [];
    for (const [name, value] of reader.names.length > 0 ? inputs[index].folderValues : []) {
      if (own.find(name) !== undefined) continue;
      if (!mayAdd && table.find(name) === undefined) {
        notice(
          `The table has no column ${describeValue(name)}, so the folders' values for it were left out; ${option('evolveSchema', true)} adds it.`,
        );
        continue;
      }
      notice(`Column ${describeValue(name)} was read from the folders' names.`);
      const text = value !== null && options.nullValues?.includes(value) ? null : value;
      const profile = profiles.get(name) ?? new TextProfile();
      profiles.set(name, profile);
      if (text) profile.add(text, 0);
      columns.push({ name, text, profile, conventions });
    }
    return columns.length > 0 ? extended(reader, columns) : reader;
  });
}

function extended(reader: FileReader, added: readonly FolderColumn[]): FileReader {
  const width = reader.names.length;
  async function* read(targets: readonly NestedField[]): AsyncGenerator<PlacedBatch> {
    const fields = targets.slice(width);
    const values = added.map((column, i) => singleValue(reader.file, column, fields[i]));
    for await (const placed of reader.read(targets.slice(0, width))) {
      const { length, columns } = placed.rows.batch;
      const batch = { length, columns: [...columns, ...values.map((value) => repeat(value, length))] };
      yield { ...placed, rows: new NamedBatch([...placed.rows.fields, ...fields], batch, placed.rows.omitted) };
    }
  }
  return {
    ...reader,
    names: [...reader.names, ...added.map(({ name }) => name)],
    inferType(column, narrow) {
      if (column < width) return reader.inferType(column, narrow);
      const { profile, conventions, name } = added[column - width];
      return inferType(profile, conventions, name, narrow);
    },
    isRequired: (column) => column < width && Boolean(reader.isRequired?.(column)),
    read,
  };
}

function singleValue(file: string, { name, text, profile, conventions }: FolderColumn, field: NestedField) {
  const spelling = conventions.spellingOf(profile, field.type, name);
  const given = text === '' && field.type.kind !== 'string' ? null : text;
  return atRows({ file, lineOf: () => 0 }, (locator) => {
    const at = locatorOfChild(locator, name);
    const values = convertEach([given], at, (cell) => cellToValue(cell as string, field.type, spelling));
    return fromValues(values, field, at);
  });
}
