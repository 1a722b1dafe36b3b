import { warn } from '#platform';
import { TableHandle } from '../engine/change/commit/table-handle.js';
import { metadataVersion, readPinnedMetadataFile } from '../engine/metadata/metadata-file.js';
import type { TableState } from '../engine/metadata/model.js';
import type { FileIO, Properties } from '../storage/file-io.js';
import { unlessMissing } from '../storage/file-io.js';
import { absoluteLocation, fileName, joinLocation } from '../storage/locations.js';
import { openFileIO } from '../storage/open-file-io.js';
import { relocatingFileIO } from '../storage/relocating-file-io.js';
import { decodeUtf8 } from '../support/bytes.js';
import { collect } from '../support/concurrency.js';
import { NoSuchTableError, UnsupportedFeatureError, ValidationError } from '../support/errors.js';
import { checkOptions } from '../support/options.js';
import { Table } from './table.js';

export interface OpenTableOptions {
  /** Replaces a prefix of the paths that the table records, for one that was moved or copied. */
  readonly relocate?: { readonly from: string; readonly to: string };
  /** For the store, such as `s3.endpoint`. */
  readonly properties?: Properties;
  /** Told when the metadata file had to be guessed. The default is a process warning. */
  readonly onNotice?: (message: string) => void;
}

const METADATA_FILE = /\.metadata\.json(\.gz)?$/;

/**
 * Opens a metadata file or a table folder for reading, with no catalog.
 *
 * @example
 * const table = await openTable('warehouse/kiosko/dim_product');
 */
export async function openTable(location: string, options: OpenTableOptions = {}): Promise<Table> {
  checkOptions('openTable', options, ['relocate', 'properties', 'onNotice']);
  const { relocate, properties = {}, onNotice = warn } = options;
  if (typeof location !== 'string' || location === '')
    throw new ValidationError('openTable needs the location of a metadata file or a table folder.');
  if (relocate && (typeof relocate.from !== 'string' || typeof relocate.to !== 'string')) {
    throw new ValidationError('relocate needs both from and to, as strings.');
  }
  const store = openFileIO(properties);
  const io = relocate ? relocatingFileIO(store, relocate) : store;
  const given = absoluteLocation(location);
  const load = async (known?: TableState): Promise<TableState> => {
    const metadataLocation = /\.json(\.gz)?$/.test(given)
      ? given
      : await findMetadata(store, given, known ? () => {} : onNotice);
    if (metadataLocation === known?.metadataLocation) return known;
    return { name: location, io, metadataLocation, metadata: await readPinnedMetadataFile(store, metadataLocation) };
  };
  const refusal = () =>
    new UnsupportedFeatureError(
      `${location} was opened without a catalog, so it is read-only. To write, register it in one.`,
    );
  return new Table(
    new TableHandle(await load(), { load, commit: () => Promise.reject(refusal()) }, async () => refusal()),
  );
}

async function findMetadata(io: FileIO, location: string, onNotice: (message: string) => void): Promise<string> {
  for (const folder of [joinLocation(location, 'metadata'), ...(fileName(location) === 'metadata' ? [location] : [])]) {
    const hinted = await hintedFile(io, folder);
    if (hinted) return hinted;
    const files = (await collect(io.list(folder))).filter((file) => METADATA_FILE.test(file.location));
    const rank = (file: { location: string }) => metadataVersion(file.location) ?? -1;
    const newest = files.sort((a, b) => rank(b) - rank(a) || b.modifiedMs - a.modifiedMs)[0];
    if (!newest) continue;
    onNotice(
      `${location} has no usable version-hint.text, so its newest metadata file, ${fileName(newest.location)}, is read. Only its catalog knows whether that was committed.`,
    );
    return newest.location;
  }
  throw new NoSuchTableError(`There is no table at ${location}: it has no metadata/*.metadata.json.`);
}

async function hintedFile(io: FileIO, folder: string): Promise<string | undefined> {
  const bytes = await io.read(joinLocation(folder, 'version-hint.text')).catch(unlessMissing);
  const hint = bytes && decodeUtf8(bytes).trim();
  if (!hint || !/^[\w.-]+$/.test(hint)) return undefined;
  const find = async (stem: string) => {
    for (const name of METADATA_FILE.test(stem)
      ? [stem]
      : [`${stem}.metadata.json`, `${stem}.gz.metadata.json`, `${stem}.metadata.json.gz`]) {
      if ((await io.size(joinLocation(folder, name)).catch(unlessMissing)) !== undefined)
        return joinLocation(folder, name);
    }
    return undefined;
  };
  if (!/^\d+$/.test(hint)) return find(hint);
  // The hint is written after the commit, so it may lag behind.
  let found: string | undefined;
  for (let version = Number(hint), next = await find(`v${version}`); next; next = await find(`v${++version}`))
    found = next;
  return found;
}
