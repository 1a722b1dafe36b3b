// The files that paths stand for, each with the values that its Hive-style folders give.
import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { unescape as percentDecode } from 'node:querystring';
import { located, ValidationError } from '../../../support/errors.js';
import { counted } from '../file-reader.js';
import { formatOfName } from '../open-file.js';
import { type ImportSource, readFailure } from '../source.js';

export interface Input {
  readonly source: ImportSource;
  /** From folders such as `year=2026`, the outermost first. */
  readonly folderValues: ReadonlyMap<string, string | null>;
}

const PARTITION = /^([^=]+)=(.*)$/s;
const HIVE_NULL = '__HIVE_DEFAULT_PARTITION__';

export async function listInputs(given: readonly ImportSource[], notice: (message: string) => void): Promise<Input[]> {
  const inputs: Input[] = [];
  for (const source of given) {
    // Whoever opens a bad path says what is wrong with it.
    const info = typeof source === 'string' ? await stat(source).catch(() => undefined) : undefined;
    const name = typeof source === 'string' ? source : String(source?.name);
    const parts = name.split(/[/\\]/).filter(Boolean);
    if (!info?.isDirectory()) {
      inputs.push({ source, folderValues: valuesOf(lastPartitions(parts.slice(0, -1))) });
      continue;
    }
    const listing: Listing = { inputs: [], others: [] };
    await walk(name, lastPartitions(parts), listing);
    if (listing.inputs.length === 0) throw badFolder(name, 'holds no file of a format that can be imported.');
    if (listing.others.length > 0) {
      const files = counted(listing.others.length, 'file');
      notice(`${name}: left out ${files} with no bytes or of no known format, first ${listing.others[0]}.`);
    }
    for (const input of listing.inputs) inputs.push(input);
  }
  return inputs;
}

interface Listing {
  readonly inputs: Input[];
  readonly others: string[];
}

async function walk(folder: string, parts: readonly string[], listing: Listing): Promise<void> {
  const failed = (path: string) => (error: unknown) => Promise.reject(readFailure(error, path));
  const names = (await readdir(folder).catch(failed(folder))).sort();
  if (names.some((name) => name === '_delta_log' || name === '.hoodie' || /\.metadata\.json(\.gz)?$/.test(name))) {
    throw badFolder(
      folder,
      "belongs to a table, whose files may hold deleted rows. Export the table's rows, and import those.",
    );
  }
  for (const name of names) {
    // Hadoop's rule for what is no data, such as _SUCCESS and .crc files.
    if (name.startsWith('.') || (name.startsWith('_') && !name.includes('='))) continue;
    const path = join(folder, name);
    const info = await stat(path).catch(failed(path));
    // Hive gives its files no ending.
    const isData = formatOfName(name) !== undefined || /^(part-|\d+_\d+)[\w-]*(\.gz)?$/.test(name);
    if (info.isDirectory()) await walk(path, [...parts, name], listing);
    else if (isData && info.size > 0) listing.inputs.push({ source: path, folderValues: valuesOf(parts) });
    else listing.others.push(path);
  }
}

/** A folder further up that happens to have an equals sign is no part of the data. */
function lastPartitions(parts: readonly string[]): readonly string[] {
  return parts.slice(parts.findLastIndex((part) => !PARTITION.test(part)) + 1);
}

function valuesOf(parts: readonly string[]): Input['folderValues'] {
  const pairs = parts.map((part) => PARTITION.exec(part)).filter((pair) => pair !== null);
  return new Map(
    pairs.map(([, key, value]) => [percentDecode(key), value === HIVE_NULL ? null : percentDecode(value)]),
  );
}

function badFolder(folder: string, what: string): Error {
  return located(new ValidationError(`The folder ${folder} ${what}`), { file: folder });
}
