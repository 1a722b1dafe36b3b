// Metadata records absolute locations, so a copy of a table still names the original, and would write into it.

import { metadataFolder, readMetadataFile } from '../../engine/metadata/metadata-file.js';
import type { TableState } from '../../engine/metadata/model.js';
import { headOf } from '../../spec/table-metadata.js';
import type { FileIO } from '../../storage/file-io.js';
import { isLocal, pathBelow } from '../../storage/locations.js';
import { type Relocation, relocated } from '../../storage/relocating-file-io.js';
import { ValidationError } from '../../support/errors.js';

/** A second way to the same file, through a link, is no copy. */
async function isCopyOf(io: FileIO, original: string, location: string): Promise<boolean> {
  const path = await io.realPath?.(location);
  return path !== undefined && path !== (await io.realPath?.(original));
}

/** Where the catalog points outside its warehouse, to a metadata file that lies at the matching path inside it too. */
export async function copiedWarehouse(
  pointer: string,
  warehouse: string | undefined,
  io: FileIO,
): Promise<Relocation | undefined> {
  if (!warehouse || !isLocal(warehouse) || pathBelow(warehouse, pointer) !== undefined) return undefined;
  for (const { index } of pointer.matchAll(/(?<![:/])\/(?=.)/g)) {
    if (await isCopyOf(io, pointer, warehouse + pointer.slice(index)))
      return { from: pointer.slice(0, index), to: warehouse };
  }
  return undefined;
}

/** Where the metadata file lies in another table folder than the one that it records. */
export function movedFolder({ metadata, metadataLocation }: TableState): Relocation | undefined {
  const to = /^(.+)\/metadata\/[^/]+$/.exec(metadataLocation)?.[1];
  const isInPlace = pathBelow(metadataFolder(metadata), metadataLocation) !== undefined;
  return to && !isInPlace ? { from: metadata.location, to } : undefined;
}

async function isSameTable(io: FileIO, location: string, uuid: string): Promise<boolean> {
  return (await readMetadataFile(io, location).catch(() => undefined))?.tableUuid === uuid;
}

async function relocationOfCopy(table: TableState, warehouse: string | undefined): Promise<Relocation | undefined> {
  const { io, metadata, metadataLocation } = table;
  const whole = await copiedWarehouse(metadataLocation, warehouse, io);
  if (whole && (await isSameTable(io, relocated(whole, metadataLocation), metadata.tableUuid))) return whole;
  const folder = movedFolder(table);
  const list = headOf(metadata)?.manifestList;
  if (!folder || !list || pathBelow(folder.from, list) === undefined) return undefined;
  return (await isCopyOf(io, list, relocated(folder, list))) ? folder : undefined;
}

export async function refusalOfCopy(table: TableState, warehouse: string | undefined): Promise<Error | undefined> {
  const copy = await relocationOfCopy(table, warehouse);
  return (
    copy &&
    new ValidationError(
      `${table.name} under ${copy.to} is a copy whose metadata still names ${copy.from}, so this would change the original. Nothing was changed. Run "icecore relocate ${table.name}" or catalog.relocateTable() on the copy first.`,
    )
  );
}
