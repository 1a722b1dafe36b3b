import { loadCodec } from '../formats/codecs.js';
import { metadataFromJson, metadataToText } from '../spec/metadata-json.js';
import type { TableMetadata } from '../spec/table-metadata.js';
import { choiceProperty } from '../spec/table-properties.js';
import type { FileIO } from '../storage/file-io.js';
import { fileName, joinLocation } from '../storage/locations.js';
import { decodeUtf8, encodeUtf8 } from '../support/bytes.js';
import { inFile } from '../support/errors.js';
import { type Json, parseJson } from '../support/json.js';
import { randomUUID } from '../support/random.js';

/** Reads a table's or a view's metadata file, gzipped or not. */
export async function readJsonFile<T>(io: FileIO, location: string, fromJson: (json: Json) => T): Promise<T> {
  try {
    const bytes = await io.read(location);
    const isGzip = bytes[0] === 0x1f && bytes[1] === 0x8b;
    return fromJson(
      parseJson(decodeUtf8(isGzip ? (await loadCodec('gzip')).decompress(bytes) : bytes).replace(/^\ufeff/, '')),
    );
  } catch (error) {
    throw inFile(error, 'metadata file', location);
  }
}

export function readMetadataFile(io: FileIO, location: string): Promise<TableMetadata> {
  return readJsonFile(io, location, metadataFromJson);
}

export async function writeMetadataFile(io: FileIO, location: string, metadata: TableMetadata): Promise<void> {
  await writeJsonFile(io, location, metadataToText(metadata));
}

export async function writeJsonFile(io: FileIO, location: string, text: string): Promise<void> {
  const bytes = encodeUtf8(text);
  await io.write(location, location.endsWith('.gz.metadata.json') ? (await loadCodec('gzip')).compress(bytes) : bytes);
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
  metadata: Pick<TableMetadata, 'properties' | 'location'>,
  previous: string | undefined,
): string {
  const version = String((metadataVersion(previous ?? '') ?? -1) + 1).padStart(5, '0');
  const isGzip = choiceProperty(metadata.properties, 'write.metadata.compression-codec') === 'gzip';
  return joinLocation(metadataFolder(metadata), `${version}-${randomUUID()}${isGzip ? '.gz' : ''}.metadata.json`);
}
