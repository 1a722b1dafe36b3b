// A table's files hold rows that were since deleted or replaced. Only its metadata says which.
import { readdir, realpath } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { located, ValidationError } from '../../../support/errors.js';

const isIcebergMetadata = (name: string) => /\.metadata\.json(\.gz)?$/.test(name);
const isTableLog = (name: string) => name === '_delta_log' || name === '.hoodie';

/** Remembers the folders that it has listed, as many files share them. */
export class TableFolders {
  readonly #listings = new Map<string, readonly string[]>();

  /** Refuses a file or folder of an Iceberg, Delta or Hudi table, however deep in it, and through any link. */
  async refuseInside(path: string): Promise<void> {
    const real = await realpath(path);
    if ((await this.#names(real)).some(isIcebergMetadata)) throw refusal(path, dirname(real));
    for (let at = real; at !== dirname(at); at = dirname(at)) {
      if ((await this.#names(at)).some(isTableLog)) throw refusal(path, at);
      const beside = basename(at) === 'data' ? await this.#names(join(dirname(at), 'metadata')) : [];
      if (beside.some(isIcebergMetadata)) throw refusal(path, dirname(at));
    }
  }

  /** None for a file, and for a folder that is missing or closed to us. */
  async #names(folder: string): Promise<readonly string[]> {
    const names = this.#listings.get(folder) ?? (await readdir(folder).catch(() => []));
    this.#listings.set(folder, names);
    return names;
  }
}

function refusal(path: string, table: string): Error {
  const message = `${path} belongs to the table in ${table}, whose files may hold deleted rows. Export the table's rows, and import those. To import the files as they are, copy them out first.`;
  return located(new ValidationError(message), { file: path });
}
