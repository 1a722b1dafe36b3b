// A user's copy or export of a file may carry its id. Only the whole name, in its own folder, proves who wrote it.

import { writeStartOf } from '../../spec/file-id.js';
import type { TableMetadata } from '../../spec/table-metadata.js';
import { joinLocation, pathBelow } from '../../storage/locations.js';
import { metadataFolders } from '../metadata/claims.js';
import { dataFolder } from './file-locations.js';

const ID = '[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}';
const MANIFEST = new RegExp(`^/(${ID}-m\\d+|snap--?\\d+-0-${ID})\\.avro$`);
const VERSION = new RegExp(`^/\\d{5,}-${ID}(\\.gz)?\\.metadata\\.json(\\.gz)?$`);
const HASH = '(?:[01]{4}/){3}[01]{8}';
/** A hash, perhaps with the table's last two folders; then the partition's folders; then the name. */
const DATA = new RegExp(
  `^/(?:${HASH}-|${HASH}/(?:[^/=]+/){0,2})?((?:[^/=]+=[^/]*/)*)00000-\\d+-${ID}(\\.parquet|-deletes\\.(parquet|puffin))$`,
);

/** Whether the file is named and placed as any writer's version of the table's metadata is. */
export function isPlacedAsVersion(metadata: TableMetadata, location: string): boolean {
  return metadataFolders(metadata).some((folder) => VERSION.test(pathBelow(folder, location) ?? ''));
}

/** Whether the name and the folder are exactly those that icecore gives to a file of this table. */
export function isWrittenFor(metadata: TableMetadata, location: string): boolean {
  if (writeStartOf(location, metadata.tableUuid) === undefined) return false;
  const isManifestIn = (folder: string) => MANIFEST.test(pathBelow(folder, location) ?? '');
  const isDataIn = (folder: string) => {
    const partition = DATA.exec(pathBelow(folder, location) ?? '')?.[1];
    return partition !== undefined && isPartitionPath(metadata, partition);
  };
  return (
    [dataFolder(metadata), joinLocation(metadata.location, 'data')].some(isDataIn) ||
    metadataFolders(metadata).some(isManifestIn) ||
    isPlacedAsVersion(metadata, location)
  );
}

function isPartitionPath({ partitionSpecs }: TableMetadata, path: string): boolean {
  const keys = [...new URLSearchParams(path.replaceAll('/', '&')).keys()].join('/');
  return keys === '' || partitionSpecs.some(({ fields }) => fields.map(({ name }) => name).join('/') === keys);
}
