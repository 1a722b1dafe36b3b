import { loadCompressor, loadDecompressor } from '../../formats/codecs.js';
import { newFileId } from '../../spec/file-id.js';
import { metadataFromJson, metadataToBytes } from '../../spec/metadata-json.js';
import type { TableMetadata } from '../../spec/table-metadata.js';
import { choiceProperty } from '../../spec/table-properties.js';
import type { FileIO } from '../../storage/file-io.js';
import { fileName, joinLocation } from '../../storage/locations.js';
import { decodeUtf8 } from '../../support/bytes.js';
import { inFile, NoSuchFileError } from '../../support/errors.js';
import { type Json, parseJson } from '../../support/json.js';

/** Reads a table's or a view's metadata file, gzipped or not. */
export async function readJsonFile<T>(io: FileIO, location: string, fromJson: (json: Json) => T): Promise<T> {
  try {
    const bytes = await io.read(location);
    const isGzip = bytes[0] === 0x1f && bytes[1] === 0x8b;
    return fromJson(
      parseJson(decodeUtf8(isGzip ? (await loadDecompressor('gzip')).decompress(bytes) : bytes).replace(/^\ufeff/, '')),
    );
  } catch (error) {
    throw inFile(error, 'metadata file', location);
  }
}

export function readMetadataFile(io: FileIO, location: string): Promise<TableMetadata> {
  return readJsonFile(io, location, metadataFromJson);
}

/** For a path that a user holds on to, and that later commits may have deleted. */
export async function readPinnedMetadataFile(io: FileIO, location: string): Promise<TableMetadata> {
  try {
    return await readMetadataFile(io, location);
  } catch (cause) {
    const newest = cause instanceof NoSuchFileError && (await newestAfter(io, location).catch(() => undefined));
    if (!newest) throw cause;
    throw new NoSuchFileError(
      `The metadata file ${location} is missing, and its folder has later versions, up to ${fileName(newest)}. One that falls off the metadata log (write.metadata.previous-versions-max) is deleted by write.metadata.delete-after-commit.enabled, or by maintain. Load the table from its catalog, and mark a state with a tag rather than a path.`,
      { cause },
    );
  }
}

async function newestAfter(io: FileIO, location: string): Promise<string | undefined> {
  let version = metadataVersion(location);
  if (version === undefined) return undefined;
  let newest: string | undefined;
  for await (const file of io.list(location.slice(0, location.lastIndexOf('/')))) {
    const other: number = isMetadataFile(file.location) ? (metadataVersion(file.location) ?? -1) : -1;
    if (other <= version) continue;
    version = other;
    newest = file.location;
  }
  return newest;
}

export async function writeMetadataFile(io: FileIO, location: string, metadata: TableMetadata): Promise<void> {
  await writeJsonFile(io, location, metadataToBytes(metadata));
}

export async function writeJsonFile(io: FileIO, location: string, bytes: Uint8Array): Promise<void> {
  await io.write(
    location,
    location.endsWith('.gz.metadata.json') ? (await loadCompressor('gzip')).compress(bytes) : bytes,
  );
}

export function metadataFolder({ properties, location }: Pick<TableMetadata, 'properties' | 'location'>): string {
  return properties['write.metadata.path'] ?? joinLocation(location, 'metadata');
}

/** The number in a name such as `00012-<uuid>.metadata.json` or `v12.metadata.json`. */
export function metadataVersion(location: string): number | undefined {
  const match = /^(?:(\d{1,9})-|v(\d{1,9})\.)/.exec(fileName(location));
  return match ? Number(match[1] ?? match[2]) : undefined;
}

export function nextMetadataLocation(
  metadata: Pick<TableMetadata, 'properties' | 'location'> & ({ tableUuid: string } | { viewUuid: string }),
  previous: string | undefined,
): string {
  const version = String((metadataVersion(previous ?? '') ?? -1) + 1).padStart(5, '0');
  const isGzip = choiceProperty(metadata.properties, 'write.metadata.compression-codec') === 'gzip';
  const id = newFileId('tableUuid' in metadata ? metadata.tableUuid : metadata.viewUuid);
  return joinLocation(metadataFolder(metadata), `${version}-${id}${isGzip ? '.gz' : ''}.metadata.json`);
}

export function isMetadataFile(location: string): boolean {
  return /\.metadata\.json(\.gz)?$/.test(location);
}

export async function holdsTable(io: FileIO, folder: string): Promise<boolean> {
  for await (const file of io.list(folder)) if (isMetadataFile(file.location)) return true;
  return false;
}
