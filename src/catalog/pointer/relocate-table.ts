import { ownFolders } from '../../engine/files/file-locations.js';
import { readMetadataFile } from '../../engine/metadata/metadata-file.js';
import { copiedWarehouse, movedFolder } from '../../features/maintenance/copies.js';
import { totalSize } from '../../features/maintenance/delete-files.js';
import { checkJobOptions, type MaintenanceOptions } from '../../features/maintenance/options.js';
import { Relocator } from '../../features/maintenance/relocate.js';
import { absoluteLocation, canonicalLocation, pathBelow } from '../../storage/locations.js';
import { type Relocation, relocated } from '../../storage/relocating-file-io.js';
import {
  CommitConflictError,
  CommitStateUnknownError,
  UnsupportedFeatureError,
  ValidationError,
} from '../../support/errors.js';
import type { CatalogBackend } from '../backend.js';
import { noSuchTable, tableExists } from '../catalog-errors.js';
import { dotted, type TableName } from '../identifiers.js';
import { PointerCatalog } from './pointer-catalog.js';
import { checkOnlyName } from './registrations.js';

export interface RelocateOptions extends MaintenanceOptions {
  /** The prefix that the table records. Both may be left out for a local warehouse or a table folder that was moved whole. */
  readonly from?: string;
  /** Where the files under that prefix are now. */
  readonly to?: string;
  /** For a table that the catalog does not have yet: its metadata file, at the new place. */
  readonly metadataLocation?: string;
}

export interface RelocateReport {
  readonly dryRun: boolean;
  /** Both are `undefined` if the table was already in its place. */
  readonly from: string | undefined;
  readonly to: string | undefined;
  readonly filesWritten: number;
  readonly bytesWritten: number;
}

export async function relocateTable(
  backend: CatalogBackend,
  name: TableName,
  options: RelocateOptions,
): Promise<RelocateReport> {
  const given = checkedRelocation(options);
  const { dryRun = false } = options;
  if (!(backend instanceof PointerCatalog)) {
    throw new UnsupportedFeatureError(
      'A REST catalog writes metadata files itself. Relocate the table in a SQL catalog, and register the result here.',
    );
  }
  const { store, tables, io, warehouse } = backend.home;
  const pointer = await tables.get(name);
  const view = pointer || options.metadataLocation ? undefined : await backend.views.pointerOf(name);
  if (view) {
    const move = given ?? (await copiedWarehouse(view, warehouse, io));
    if (!move || (relocated(move, view) === view && pathBelow(move.to, view) !== undefined)) return inPlace(dryRun);
    return { dryRun, ...move, filesWritten: 1, bytesWritten: await backend.views.relocate(name, view, move, dryRun) };
  }
  if (options.metadataLocation && pointer) throw tableExists(name);
  const source = pointer ?? (options.metadataLocation && absoluteLocation(options.metadataLocation));
  if (!source) throw noSuchTable(name, []);
  if (!pointer) await backend.namespaces.loadNamespaceProperties(name.namespace);

  const known = given ?? (await copiedWarehouse(source, warehouse, io));
  const metadataLocation = known ? relocated(known, source) : source;
  const table = { name: dotted(name), io, metadataLocation, metadata: await readMetadataFile(io, metadataLocation) };
  const folder = movedFolder(table);
  const fits = (each: Relocation) => relocated(each, table.metadata.location) !== table.metadata.location;
  const relocation = (given ? [given] : [known, folder]).find((each) => each && fits(each));
  if (!relocation) {
    if (metadataLocation === pointer && (!given || pathBelow(given.to, table.metadata.location) !== undefined))
      return inPlace(dryRun);
    throw new ValidationError(
      `${table.name} records its place as ${table.metadata.location}. Give a prefix of that as from and its new place as to, or register the table if it has not moved.`,
    );
  }
  const outside = ownFolders(table.metadata).find((each) => pathBelow(relocation.from, each) === undefined);
  if (outside) {
    throw new ValidationError(
      `${table.name} also writes to ${outside}, which it would share with the original. Copy that too, and give a from that covers both.`,
    );
  }

  const location = relocated(relocation, table.metadata.location);
  if (!pointer) await checkOnlyName(store, name, { ...table, metadata: { ...table.metadata, location } });

  const relocator = new Relocator(table, relocation, options);
  try {
    const next = await relocator.run();
    const point = () =>
      pointer ? tables.swap([{ name, base: { ...table, metadataLocation: pointer }, next }]) : tables.add(name, next);
    if (!dryRun && !(await point()))
      throw new CommitConflictError(`Another writer changed ${table.name} while it was relocated. Copy it again.`);
  } catch (error) {
    if (!dryRun && !(error instanceof CommitStateUnknownError))
      await io.delete(relocator.written.map((file) => file.location)).catch(() => {});
    throw error;
  }
  return { dryRun, ...relocation, filesWritten: relocator.written.length, bytesWritten: totalSize(relocator.written) };
}

function inPlace(dryRun: boolean): RelocateReport {
  return { dryRun, from: undefined, to: undefined, filesWritten: 0, bytesWritten: 0 };
}

function checkedRelocation(options: RelocateOptions): Relocation | undefined {
  const names = ['from', 'to', 'metadataLocation'] as const;
  checkJobOptions('relocateTable', options, names, names);
  const { from, to } = options;
  if (
    names.some((name) => name in options && (typeof options[name] !== 'string' || options[name] === '')) ||
    !from !== !to
  )
    throw new ValidationError('from, to and metadataLocation must be locations, and from and to go together.');
  if (!from || !to) return undefined;
  if (canonicalLocation(from) === canonicalLocation(to)) throw new ValidationError('from and to are the same place.');
  return { from, to: absoluteLocation(to) };
}
