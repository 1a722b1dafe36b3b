// A file that is given to `addFiles` stays the user's. Where it lies in a table's folder, that table's jobs are told so.

import { writeStartOf } from '../../spec/file-id.js';
import { canonicalLocation, fileName, joinLocation } from '../../storage/locations.js';
import { IcebergError, messageOf, ValidationError } from '../../support/errors.js';
import { pathInTable } from '../files/file-locations.js';
import { writeClaim } from '../metadata/claims.js';
import { holdsTable, metadataFolder } from '../metadata/metadata-file.js';
import type { TableState } from '../metadata/model.js';

export async function claimAddedFiles(table: TableState, locations: readonly string[]): Promise<void> {
  const { metadata, io, name } = table;
  const given = locations.filter((location) => writeStartOf(location, metadata.tableUuid) === undefined);
  const inside = given.filter((location) => pathInTable(metadata, location) !== undefined);
  if (inside.length > 0) await writeClaim(table, 'added', inside.map(fileName));

  for (const [folder, names] of byPossibleOwner(given)) {
    if (canonicalLocation(folder) === canonicalLocation(metadataFolder(metadata))) continue;
    // A folder that cannot be listed shows no table.
    const isTable = await holdsTable(io, folder).catch((error) =>
      error instanceof IcebergError ? false : Promise.reject(error),
    );
    if (!isTable) continue;
    await writeClaim(table, 'lent', names, folder).catch((cause) => {
      throw new ValidationError(
        `${names[0]} belongs to the table of ${folder}, whose expiry would delete it from under ${name}, and that table cannot be told to spare it: ${messageOf(cause)} Append or import the rows instead.`,
        { cause },
      );
    });
  }
}

/** The files' names, by the metadata folder beside each `data` folder that they lie in. */
function byPossibleOwner(locations: readonly string[]): Map<string, string[]> {
  const owners = new Map<string, string[]>();
  for (const location of locations) {
    for (const { index } of location.matchAll(/(?<=[^/])\/data(?=\/)/g)) {
      const folder = joinLocation(location.slice(0, index), 'metadata');
      if (!owners.get(folder)?.push(fileName(location))) owners.set(folder, [fileName(location)]);
    }
  }
  return owners;
}
