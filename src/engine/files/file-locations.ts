import { checkNotEncrypted } from '../../spec/encryption.js';
import { newFileId } from '../../spec/file-id.js';
import { murmur3 } from '../../spec/murmur3.js';
import { partitionPath } from '../../spec/partition-path.js';
import type { PartitionSpec, PartitionTuple } from '../../spec/partition-spec.js';
import type { TableMetadata } from '../../spec/table-metadata.js';
import { booleanProperty } from '../../spec/table-properties.js';
import { joinLocation, pathBelow } from '../../storage/locations.js';
import { encodeUtf8 } from '../../support/bytes.js';
import { metadataFolder } from '../metadata/metadata-file.js';

export function dataFolder({ properties, location }: TableMetadata): string {
  return properties['write.data.path'] ?? properties['write.folder-storage.path'] ?? joinLocation(location, 'data');
}

export function ownFolders(metadata: TableMetadata): string[] {
  return [metadata.location, dataFolder(metadata), metadataFolder(metadata)];
}

/** What follows the innermost of the table's folders in a location; `undefined` if it lies in none. */
export function pathInTable(metadata: TableMetadata, location: string): string | undefined {
  if (/(^|\/)\.\.(\/|$)/.test(location)) return undefined;
  const paths = ownFolders(metadata).flatMap((folder) => pathBelow(folder, location) || []);
  return paths.sort((a, b) => a.length - b.length)[0];
}

/** In a folder that tables share, Java puts the table's last two folders after the hash. Nessie signs no other path. */
function contextOf(metadata: TableMetadata): string | undefined {
  if (pathBelow(metadata.location, dataFolder(metadata)) !== undefined) return undefined;
  const path = metadata.location.replace(/^[\w+.-]+:(\/\/[^/]*)?/, '');
  return path.split('/').filter(Boolean).slice(-2).join('/');
}

/** Names the files of one write: `<data>/<partition>/00000-<n>-<uuid><suffix>`. */
export function fileNamer(
  metadata: TableMetadata,
): (spec: PartitionSpec, partition: PartitionTuple, suffix: string) => string {
  checkNotEncrypted(metadata);
  const writeId = newFileId(metadata.tableUuid);
  const isSpread = booleanProperty(metadata.properties, 'write.object-storage.enabled');
  const hasPartitionPaths = !isSpread || booleanProperty(metadata.properties, 'write.object-storage.partitioned-paths');
  const context = isSpread && contextOf(metadata);
  let count = 0;
  return (spec, partition, suffix) => {
    const name = `00000-${count++}-${writeId}${suffix}`;
    const path = hasPartitionPaths ? partitionPath(metadata, spec, partition) : '';
    // A path only helps people: a partition too long for one is left out.
    const relative = path && path.length < 600 ? `${path}/${name}` : name;
    if (!isSpread) return joinLocation(dataFolder(metadata), relative);
    // Object stores spread load by prefix, so 20 bits of a hash come first.
    const bits = ((murmur3(encodeUtf8(relative)) & 0xfffff) | 0x100000).toString(2).slice(1);
    const entropy = `${bits.slice(0, 4)}/${bits.slice(4, 8)}/${bits.slice(8, 12)}/${bits.slice(12)}`;
    if (context) return joinLocation(dataFolder(metadata), entropy, context, relative);
    return joinLocation(dataFolder(metadata), `${entropy}${hasPartitionPaths ? '/' : '-'}${relative}`);
  };
}
