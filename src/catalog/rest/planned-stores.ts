// A scan plan may come with credentials for just its own files, so each file is read through the latest plan that named it.
import type { FileIO } from '../../storage/file-io.js';

interface Shared {
  readonly store: FileIO;
  /** The files that it is for, and the requests that are under way. It is closed when none is left. */
  users: number;
}

export class PlannedStores {
  readonly #own: FileIO;
  readonly #byLocation = new Map<string, Shared>();

  /** `own` is the table's store, for all other files. */
  constructor(own: FileIO) {
    this.#own = own;
  }

  /** Without a `store`, the files are the table's own store's again. */
  assign(locations: ReadonlySet<string>, store: FileIO | undefined): void {
    const shared = store && { store, users: locations.size };
    for (const location of locations) {
      release(this.#byLocation.get(location));
      if (shared) this.#byLocation.set(location, shared);
      else this.#byLocation.delete(location);
    }
  }

  async use<T>(location: string, request: (store: FileIO) => Promise<T>): Promise<T> {
    const shared = this.#byLocation.get(location);
    if (!shared) return request(this.#own);
    shared.users++;
    return request(shared.store).finally(() => release(shared));
  }

  close(): void {
    this.assign(new Set(this.#byLocation.keys()), undefined);
    this.#own.close?.();
  }
}

function release(shared: Shared | undefined): void {
  if (shared && --shared.users === 0) shared.store.close?.();
}
