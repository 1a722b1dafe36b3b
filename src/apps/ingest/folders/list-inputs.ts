// The files that paths stand for, each with the values that its Hive-style folders give.
import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { located, ValidationError } from '../../../support/errors.js';
import { counted } from '../file-reader.js';
import { formatOfName } from '../open-file.js';
import { type ImportSource, readFailure } from '../source.js';
import { type FoundFile, foundFile, type Input, withOuterValues } from './folder-values.js';
import { TableFolders } from './table-folders.js';

export async function listInputs(
  given: readonly ImportSource[],
  tableColumns: readonly string[],
  notice: (message: string) => void,
): Promise<Input[]> {
  const inputs: FoundFile[] = [];
  const tables = new TableFolders();
  for (const source of given) {
    // Whoever opens a bad path says what is wrong with it.
    const info = typeof source === 'string' ? await stat(source).catch(() => undefined) : undefined;
    const name = typeof source === 'string' ? source : String(source?.name);
    const parts = name.split(/[/\\]/).filter(Boolean);
    if (!info?.isDirectory()) {
      if (info && formatOfName(name) === 'parquet') await tables.refuseInside(name);
      inputs.push(foundFile(source, parts.slice(0, -1), []));
      continue;
    }
    const listing: Listing = { named: parts, tables, inputs: [], others: [] };
    await walk(name, [], listing);
    if (listing.inputs.length === 0) throw badFolder(name, 'holds no file of a format that can be imported.');
    if (listing.others.length > 0) {
      const files = counted(listing.others.length, 'file');
      notice(`${name}: left out ${files} with no bytes or of no known format, first ${listing.others[0]}.`);
    }
    for (const input of listing.inputs) inputs.push(input);
  }
  return withOuterValues(inputs, tableColumns, notice);
}

interface Listing {
  readonly named: readonly string[];
  readonly tables: TableFolders;
  readonly inputs: FoundFile[];
  readonly others: string[];
}

async function walk(folder: string, parts: readonly string[], listing: Listing): Promise<void> {
  const failed = (path: string) => (error: unknown) => Promise.reject(readFailure(error, path));
  const names = (await readdir(folder).catch(failed(folder))).sort();
  await listing.tables.refuseInside(folder);
  for (const name of names) {
    // Hadoop's rule for what is no data, such as _SUCCESS and .crc files.
    if (name.startsWith('.') || (name.startsWith('_') && !name.includes('='))) continue;
    const path = join(folder, name);
    const info = await stat(path).catch(failed(path));
    // Hive gives its files no ending.
    const isData = formatOfName(name) !== undefined || /^(part-|\d+_\d+)[\w-]*(\.gz)?$/.test(name);
    if (info.isDirectory()) await walk(path, [...parts, name], listing);
    else if (isData && info.size > 0) listing.inputs.push(foundFile(path, listing.named, parts));
    else listing.others.push(path);
  }
}

function badFolder(folder: string, what: string): Error {
  return located(new ValidationError(`The folder ${folder} ${what}`), { file: folder });
}
