// A file that is given to `addFiles` stays the user's. Where it lies in a table's folder, that table's jobs are told so.

import { hasTableFileName } from '../../spec/file-id.js';
import { canonicalLocation, fileName, joinLocation, pathBelow } from '../../storage/locations.js';
import { IcebergError, messageOf, ValidationError } from '../../support/errors.js';
import { pathInTable } from '../files/file-locations.js';
import { isWrittenFor } from '../files/own-files.js';
import { claimsHome, writeClaim } from '../metadata/claims.js';
import { holdsTable } from '../metadata/metadata-file.js';
import type { TableState } from '../metadata/model.js';

export async function claimAddedFiles(table: TableState, locations: readonly string[]): Promise<void> {
  const { metadata, name } = table;
  const given = locations.filter((location) => !isWrittenFor(metadata, location));
  const owners = await byOwner(table, given);
  const placed = new Set([...owners.values()].flat());
  const unplaced = given.find(
    (location) => hasTableFileName(location) && !placed.has(location) && !pathBelow(metadata.location, location),
  );
  if (unplaced) {
    throw new ValidationError(
      `${unplaced} is named as a file of an Iceberg table, whose expiry would delete it from under ${name}, and that table cannot be told to spare it: there is no metadata folder beside its data folder. Append or import the rows instead. If no table has the file any more, rename it or move it into the folder of ${name}.`,
    );
  }

  const inside = given.filter((location) => pathInTable(metadata, location) !== undefined);
  if (inside.length > 0) await writeClaim(table, 'added', inside.map(fileName));
  for (const [folder, files] of owners) {
    await writeClaim(table, 'lent', files.map(fileName), folder).catch((cause) => {
      throw new ValidationError(
        `${fileName(files[0])} belongs to the table of ${folder}, whose expiry would delete it from under ${name}, and that table cannot be told to spare it: ${messageOf(cause)} Append or import the rows instead.`,
        { cause },
      );
    });
  }
}

/** The files that lie in another table's `data` folder, by that table's metadata folder. */
async function byOwner({ metadata, io }: TableState, locations: readonly string[]): Promise<Map<string, string[]>> {
  const owners = new Map<string, string[]>();
  for (const [folder, files] of byPossibleOwner(locations)) {
    if (canonicalLocation(folder) === canonicalLocation(claimsHome(metadata))) continue;
    // A folder that cannot be listed shows no table.
    const isTable = await holdsTable(io, folder).catch((error) =>
      error instanceof IcebergError ? false : Promise.reject(error),
    );
    if (isTable) owners.set(folder, files);
  }
  return owners;
}

/** The files, by the metadata folder beside each `data` folder that they lie in. */
function byPossibleOwner(locations: readonly string[]): Map<string, string[]> {
  const owners = new Map<string, string[]>();
  for (const location of locations) {
    for (const { index } of location.matchAll(/(?<=[^/])\/data(?=\/)/g)) {
      const folder = joinLocation(location.slice(0, index), 'metadata');
      if (!owners.get(folder)?.push(location)) owners.set(folder, [location]);
    }
  }
  return owners;
}
