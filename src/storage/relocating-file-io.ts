import { StorageError, ValidationError } from '../support/errors.js';
import type { FileIO } from './file-io.js';
import { isLocal, pathBelow, withoutTrailingSlash } from './locations.js';

export interface Relocation {
  /** The prefix that the table's files record. */
  readonly from: string;
  /** Where those files are now. */
  readonly to: string;
}

/** Where a recorded location is now. Where one prefix lies inside the other, the longer one decides. */
export function relocated({ from, to }: Relocation, location: string): string {
  const [recorded, moved] = [pathBelow(from, location), pathBelow(to, location)];
  const isOld = recorded !== undefined && (moved === undefined || recorded.length <= moved.length);
  return isOld ? withoutTrailingSlash(to) + recorded : location;
}

/** A read-only view of a table that was moved or copied. It never contacts the place that the table came from. */
export function relocatingFileIO(io: FileIO, { from, to }: Relocation): FileIO {
  if (typeof from !== 'string' || typeof to !== 'string' || from === '' || to === '') {
    throw new ValidationError('To relocate a table, give both "from", the recorded prefix, and "to", its new place.');
  }

  function relocate(location: string): string {
    const moved = relocated({ from, to }, location);
    if (moved !== location || pathBelow(to, location) !== undefined || isLocal(location)) return moved;
    throw new StorageError(
      `${location} is outside both ${from} and ${to}, so it was not contacted. Relocate from a prefix that covers it.`,
    );
  }

  async function refuse(): Promise<never> {
    throw new StorageError(`The table at ${to} is relocated, so it is read-only.`);
  }

  return {
    cacheBytes: io.cacheBytes,
    read: async (location, range) => io.read(relocate(location), range),
    size: async (location) => io.size(relocate(location)),
    async *list(folder) {
      const actual = relocate(folder);
      const given = withoutTrailingSlash(folder);
      const skip = withoutTrailingSlash(actual).length;
      for await (const file of io.list(actual)) yield { ...file, location: given + file.location.slice(skip) };
    },
    write: refuse,
    create: refuse,
    delete: refuse,
    isLocal: (location) => isLocal(relocate(location)),
    close: () => io.close?.(),
  };
}
