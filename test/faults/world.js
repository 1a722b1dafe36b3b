// A catalog and a store in memory, which can be copied, and whose every call can be made to fail.
import { setImmediate as turn } from 'node:timers/promises';
import { CatalogError, CommitStateUnknownError, StorageError, stringifyRow } from 'icecore';
import { Catalog } from '../../src/api/catalog.js';
import { dotted } from '../../src/catalog/identifiers.js';
import { PointerCatalog } from '../../src/catalog/pointer/pointer-catalog.js';
import { CorruptFileError, NoSuchFileError } from '../../src/support/errors.js';

/** The faults that each call can meet, besides `error`. A power loss leaves the same behind until the next change. */
const FAULTS = {
  write: ['full disk', 'short write', 'lost answer'],
  create: ['full disk'],
  append: ['full disk', 'short write'],
  close: ['lost answer'],
  delete: ['lost answer'],
  point: ['lost answer'],
};

export const faultsOf = (call) => ['error', ...(FAULTS[call] ? ['power loss', ...FAULTS[call]] : [])];

export class World {
  calls = [];
  /** The faults that have been thrown since it was armed. */
  injected = [];
  /** Called after each change of a pointer. */
  onCommit = () => {};
  #plan;
  /** A full disk stays full, and a machine without power stays down. */
  #lasting;

  constructor(files = [], tables = [], views = []) {
    [this.files, this.tables, this.views] = [files, tables, views].map((entries) => new Map(entries));
    const store = {
      tableDefaults: {},
      tables: this.#pointers(this.tables),
      views: this.#pointers(this.views),
      loadNamespaceProperties: () => this.#call('look up', () => ({})),
      listNamespaces: (parent) => this.#call('look up', () => (parent.length === 0 ? [['db']] : [])),
      close: async () => {},
    };
    this.catalog = new Catalog('test', new PointerCatalog(store, this.#store(), 'memory://warehouse'));
  }

  copy() {
    return new World(this.files, this.tables, this.views);
  }

  /** Counts calls from here on, and fails the one at `index`. Without arguments, all is well again. */
  arm(index, fault) {
    this.calls = [];
    this.injected = [];
    this.#plan = { index, fault };
    this.#lasting = undefined;
  }

  /** `effect(isShort)` is what the call does. It happens a turn later, so that a write nobody waited for shows. */
  async #call(name, effect) {
    const planned = this.calls.push(name) - 1 === this.#plan?.index ? this.#plan.fault : undefined;
    if (planned === 'power loss' || planned === 'full disk') this.#lasting = planned;
    if (name !== 'read') await turn();
    const isStopped = this.#lasting === 'power loss' || FAULTS[name]?.includes(this.#lasting);
    const fault = isStopped ? this.#lasting : planned;
    if (!fault) return effect(false);
    this.injected.push(fault);
    if (fault === 'lost answer' || fault === 'short write') effect(fault === 'short write');
    if (name === 'point' && fault.startsWith('lost')) throw new CommitStateUnknownError(`Injected: ${fault}.`);
    throw new (name === 'point' || name === 'look up' ? CatalogError : StorageError)(`Injected: ${fault}.`);
  }

  #store() {
    const { files } = this;
    const find = (location) => {
      if (!files.has(location)) throw new NoSuchFileError(`There is no file ${location}.`);
      return files.get(location);
    };
    const put = (location, bytes, isShort) =>
      void files.set(location, new Uint8Array(isShort ? bytes.subarray(0, bytes.length >> 1) : bytes));
    const list = (folder) =>
      this.#call('list', () =>
        [...files]
          .filter(([location]) => location.startsWith(folder.replace(/\/?$/, '/')))
          .map(([location, { length }]) => ({ location, size: length, modifiedMs: 0 })),
      );
    return {
      read: (location, range) =>
        this.#call('read', () => {
          const bytes = find(location);
          const { offset, length } = range ?? { offset: 0, length: bytes.length };
          if (offset + length > bytes.length) throw new CorruptFileError(`${location} ends too early.`);
          return bytes.slice(offset, offset + length);
        }),
      size: (location) => this.#call('read', () => find(location).length),
      write: (location, bytes) => this.#call('write', (isShort) => put(location, bytes, isShort)),
      create: async (location) => {
        await this.#call('create', () => put(location, []));
        const unsynced = [];
        return {
          write: (parts) =>
            this.#call('append', (isShort) => {
              unsynced.push(...parts);
              if (isShort) put(location, Buffer.concat(unsynced), true);
            }),
          close: () => this.#call('close', () => put(location, Buffer.concat(unsynced))),
          abort: () => this.#call('delete', () => files.delete(location)).catch(() => {}),
        };
      },
      async *list(folder) {
        yield* await list(folder);
      },
      delete: (locations) =>
        this.#call('delete', () => {
          for (const location of locations) files.delete(location);
        }),
    };
  }

  #pointers(names) {
    const isFree = (name) => !this.tables.has(dotted(name)) && !this.views.has(dotted(name));
    const change = (isAllowed, apply) =>
      this.#call('point', () => {
        if (!isAllowed()) return false;
        apply();
        this.onCommit();
        return true;
      });
    const exists = (name) => names.has(dotted(name));
    const point = (name, { metadataLocation }) => names.set(dotted(name), metadataLocation);
    return {
      list: () => this.#call('look up', () => [...names.keys()].map((name) => name.slice('db.'.length))),
      get: (name) => this.#call('look up', () => names.get(dotted(name))),
      add: (name, state) =>
        change(
          () => isFree(name),
          () => point(name, state),
        ),
      swap: (swaps) =>
        change(
          () => swaps.every(({ name, base }) => names.get(dotted(name)) === base.metadataLocation),
          () => swaps.map(({ name, next }) => point(name, next)),
        ),
      rename: (from, to) =>
        change(
          () => exists(from) && isFree(to),
          () => names.set(dotted(to), names.get(dotted(from))).delete(dotted(from)),
        ),
      remove: (name) =>
        change(
          () => exists(name),
          () => names.delete(dotted(name)),
        ),
    };
  }

  /** Whether it points where `earlier` did, and still has each of its files untouched. */
  isStill(earlier) {
    const holds = (mine, theirs) => [...theirs].every(([key, value]) => mine.get(key) === value);
    return (
      this.tables.size + this.views.size === earlier.tables.size + earlier.views.size &&
      ['tables', 'views', 'files'].every((part) => holds(this[part], earlier[part]))
    );
  }

  /** All that a user can see, without ids and times, as text. A table that does not verify is an error. */
  async describe() {
    const { catalog } = this.copy();
    const seen = [];
    for (const name of [...this.tables.keys()].sort()) {
      const table = await catalog.loadTable(name);
      const { problems } = await table.verify();
      if (problems.length > 0) throw new Error(`${name} does not verify: ${JSON.stringify(problems)}`);
      const columns = table.schema().fields.map((field) => field.name);
      const { formatVersion, defaultSpecId, defaultSortOrderId } = table.metadata;
      const properties = Object.keys(table.properties());
      seen.push(name, columns, formatVersion, defaultSpecId, defaultSortOrderId, properties, table.snapshots().length);
      const stable = columns.filter((column) => !/^(valid_from|valid_to|snapshot_id)$/.test(column));
      for (const ref of Object.keys(table.refs()).sort()) {
        const rows = await table.scan({ ref, selectedFields: stable }).toArray();
        seen.push(ref, rows.map((row) => stringifyRow(row)).sort());
      }
    }
    for (const name of this.views.keys()) seen.push(name, (await catalog.loadView(name)).metadata.currentVersionId);
    return JSON.stringify(seen);
  }
}
