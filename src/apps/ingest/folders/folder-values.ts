// Which folders of a file's path give it a column.
import { unescape as percentDecode } from 'node:querystring';
import { describeValue } from '../../../support/options.js';
import { NameMatcher } from '../match-names.js';
import type { ImportSource } from '../source.js';

export interface Input {
  readonly source: ImportSource;
  /** From folders such as `year=2026`, the outermost first. */
  readonly folderValues: ReadonlyMap<string, string | null>;
}

const PARTITION = /^([^=]+)=(.*)$/s;
const HIVE_NULL = '__HIVE_DEFAULT_PARTITION__';

export interface FoundFile extends Input {
  /** From such folders further up, which may have an equals sign by chance. */
  readonly outerValues: Input['folderValues'];
}

/** `named` are the folders of the path that was given, and `below` those found in it. */
export function foundFile(source: ImportSource, named: readonly string[], below: readonly string[]): FoundFile {
  const valuesUpTo = (end: number) => valuesOf([...lastPartitions(named.slice(0, end)), ...below]);
  const nearest = valuesUpTo(named.length);
  // A partition may keep its files in batches, as in `year=2026/batch1/`.
  return { source, folderValues: nearest.size > 0 ? nearest : valuesUpTo(-1), outerValues: valuesOf(named) };
}

/** A folder further up counts where it tells the files apart, or names a column of the table. */
export function withOuterValues(
  inputs: readonly FoundFile[],
  tableColumns: readonly string[],
  notice: (message: string) => void,
): Input[] {
  const table = new NameMatcher(tableColumns);
  const keys = new Set(inputs.flatMap(({ outerValues }) => [...outerValues.keys()]));
  const counts = (key: string) =>
    table.find(key) !== undefined ||
    inputs.some(({ folderValues }) => folderValues.has(key)) ||
    new Set(inputs.map(({ outerValues }) => outerValues.get(key)).filter((value) => value !== undefined)).size > 1;
  const kept = new Set([...keys].filter(counts));
  for (const key of keys) {
    if (kept.has(key)) continue;
    notice(
      `The folder ${describeValue(`${key}=`)} lies too far above the files to give a column. Import the folder itself to get one.`,
    );
  }
  return inputs.map(({ source, folderValues, outerValues }) => ({
    source,
    folderValues: new Map([...[...outerValues].filter(([key]) => kept.has(key)), ...folderValues]),
  }));
}

function lastPartitions(parts: readonly string[]): readonly string[] {
  return parts.slice(parts.findLastIndex((part) => !PARTITION.test(part)) + 1);
}

function valuesOf(parts: readonly string[]): Input['folderValues'] {
  const pairs = parts.map((part) => PARTITION.exec(part)).filter((pair) => pair !== null);
  return new Map(
    pairs.map(([, key, value]) => [percentDecode(key), value === HIVE_NULL ? null : percentDecode(value)]),
  );
}
