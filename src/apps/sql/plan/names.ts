// From a name in FROM, and its point in history, to rows or a view.
import type { Catalog } from '../../../api/catalog.js';
import { readChanges } from '../../../api/changes.js';
import { handleOf, sourceOf } from '../../../api/internals.js';
import { RowReader } from '../../../api/row-reader.js';
import { Table } from '../../../api/table.js';
import { Versions } from '../../../api/versions.js';
import type { View } from '../../../api/view.js';
import type { SnapshotChoice } from '../../../engine/read/choose-snapshot.js';
import { resolveScan } from '../../../engine/read/scan-request.js';
import { isMetadataTableName, metadataTable } from '../../../features/inspect/metadata-tables.js';
import { untilAborted } from '../../../support/concurrency.js';
import {
  NoSuchNamespaceError,
  NoSuchTableError,
  NoSuchViewError,
  UnsupportedFeatureError,
  ValidationError,
} from '../../../support/errors.js';
import type { Lru } from '../../../support/lru.js';
import { checkOptions, describeValue, isPlainObject, suggest } from '../../../support/options.js';
import { batchRelation, type Relation } from '../read/relations.js';
import { tableRelation } from '../read/table-relation.js';
import { HISTORY_FUNCTIONS, type HistoryFunction } from '../syntax/history-clauses.js';
import { dottedName, folded, tokenize } from '../syntax/tokens.js';
import { type Path, PinnedTable, type Scope, type TemporaryView } from './scope.js';

export type { Path, Scope } from './scope.js';

export interface Travel {
  readonly kind: 'version' | 'timestamp';
  readonly value: unknown;
}

function unlessMissing(error: unknown): undefined {
  if (![NoSuchTableError, NoSuchViewError, NoSuchNamespaceError].some((kind) => error instanceof kind)) throw error;
}

/** The full identifiers that a name may stand for, in order of preference. */
export function identifiersOf(path: Path, catalog: Catalog, namespace: Path): Path[] {
  const hasCatalog = path.length > 2 && folded(path[0]) === folded(catalog.name);
  if (path.length === 1) return namespace.length > 0 ? [[...namespace, ...path]] : [];
  return hasCatalog ? [path.slice(1), path] : [path];
}

type Pin = (table: Table) => Promise<PinnedTable>;

/** Loads each table once, so that all its mentions in a statement see one state. */
export class Names {
  readonly #catalog: Catalog | undefined;
  readonly #signal: AbortSignal | undefined;
  readonly #loaded = new Map<string, Promise<PinnedTable | undefined>>();

  readonly #pin: Pin | undefined;
  readonly #handles: Lru<Table> | undefined;

  constructor(catalog: Catalog | undefined, signal: AbortSignal | undefined, pin?: Pin, handles?: Lru<Table>) {
    // A transaction keeps the tables that it is shown.
    this.#handles = pin ? undefined : handles;
    this.#pin = pin;
    this.#catalog = catalog;
    this.#signal = signal;
  }

  async resolve(path: Path, travel: Travel | undefined, scope: Scope): Promise<Relation | View | TemporaryView> {
    const given = scope.tables.get(folded(path.join('.')));
    if (isTemporaryView(given) && !travel) return given;
    if (isTemporaryView(given)) throw hasNoSnapshots(path);
    const found = given instanceof RowReader ? given : await this.#findTable(path, scope);
    if (found instanceof PinnedTable) return this.#snapshot(found, choiceOf(found, travel));
    const other = found ? batchRelation(sourceOf(found), this.#signal) : await this.#findPart(path, travel, scope);
    if (other && !found) return other;
    const present = other ?? (await this.#find(path, scope, (catalog, name) => loadView(catalog, name)));
    if (!present) throw await this.#missing(path, scope);
    if (travel) throw hasNoSnapshots(path);
    return present;
  }

  /** `changes('db.t', ...)` and its like. */
  async call(
    name: HistoryFunction,
    target: unknown,
    options: Record<string, unknown>,
    scope: Scope,
  ): Promise<Relation> {
    const tokens = typeof target === 'string' ? tokenize(target) : [];
    const { path, end } = dottedName(tokens, 0);
    if (tokens.length === 0)
      throw new ValidationError(`${name} takes a table's name first, not ${describeValue(target)}.`);
    const parts = end === tokens.length ? path : String(target).split('.');
    const table = await this.#findTable(parts, scope);
    if (!table) throw await this.#missing(parts, scope);
    checkOptions(name, options, ['from', 'to', 'key', 'columnNames', ...(name === 'versions' ? ['backdated'] : [])]);
    return this.#history(table, name, options);
  }

  #history({ state }: PinnedTable, name: HistoryFunction, options: object): Relation {
    const given = { ...options, signal: this.#signal };
    const reader = name === 'versions' ? new Versions(state, given) : readChanges(name, state, given);
    return batchRelation(sourceOf(reader), this.#signal);
  }

  #snapshot(table: PinnedTable, choice: SnapshotChoice): Relation {
    return tableRelation(resolveScan(table.state, { ...choice, signal: this.#signal }, table.pinning), table);
  }

  /** A name with one more part than its table's: a metadata table, a history, or one of Spark's ways to name a snapshot. */
  async #findPart(path: Path, travel: Travel | undefined, scope: Scope): Promise<Relation | undefined> {
    const last = path[path.length - 1];
    // Trino writes "t$snapshots".
    const [, owner, part = ''] = /^(.+)\$(\w+)$/s.exec(last) ?? [];
    if (isMetadataTableName(folded(part))) return this.#findPart([...path.slice(0, -1), owner, part], travel, scope);
    const history = HISTORY_FUNCTIONS.find((name) => name === folded(last));
    const [, ref, id, time] = /^(?:(?:branch|tag)_(.+)|snapshot_id_(\d+)|at_timestamp_(\d+))$/s.exec(last) ?? [];
    if (!(history || ref || id || time || isMetadataTableName(folded(last)))) return undefined;
    const table = await this.#findTable(path.slice(0, -1), scope);
    if (!table) return undefined;
    if (isMetadataTableName(folded(last)))
      return batchRelation(metadataTable(table.state, folded(last), choiceOf(table, travel)), this.#signal);
    if (travel)
      throw new ValidationError(
        `${path.join('.')} takes no AS OF. For a range, write changes('db.t', from => ..., to => ...).`,
      );
    if (history) return this.#history(table, history, {});
    return this.#snapshot(table, ref ? { ref } : id ? { snapshotId: id } : { asOf: Number(time) });
  }

  async #findTable(path: Path, scope: Scope): Promise<PinnedTable | undefined> {
    const given = scope.tables.get(folded(path.join('.')));
    if (given instanceof PinnedTable) return given;
    if (given instanceof Table) return this.#pinned(given);
    return this.#find(path, scope, (catalog, name) => {
      const key = JSON.stringify(name);
      if (!this.#loaded.has(key)) this.#loaded.set(key, untilAborted(this.#load(catalog, name, key), this.#signal));
      return this.#loaded.get(key) as Promise<PinnedTable | undefined>;
    });
  }

  async #load(catalog: Catalog, name: Path, key: string): Promise<PinnedTable | undefined> {
    const known = this.#handles?.get(key);
    // A table that was dropped may have left its name to another.
    const state = known && (await handleOf(known).refresh().catch(unlessMissing));
    if (state) return new PinnedTable(state);
    this.#handles?.delete(key);
    const table = await catalog.loadTable(name).catch(unlessMissing);
    if (table) this.#handles?.set(key, table);
    return table && this.#pinned(table);
  }

  async #pinned(table: Table): Promise<PinnedTable> {
    return this.#pin?.(table) ?? new PinnedTable(handleOf(table).state);
  }

  /** As written, and then in lower case. */
  async #find<T>(
    path: Path,
    scope: Scope,
    load: (catalog: Catalog, name: Path) => Promise<T | undefined>,
  ): Promise<T | undefined> {
    if (!this.#catalog) return undefined;
    const names = identifiersOf(path, this.#catalog, scope.namespace);
    for (const name of [
      ...names,
      ...names.filter((parts) => /[A-Z]/.test(parts.join())).map((parts) => parts.map(folded)),
    ]) {
      const found = await load(this.#catalog, name);
      if (found) return found;
    }
    return undefined;
  }

  async #missing(path: Path, scope: Scope): Promise<Error> {
    const start = `There is no table or view ${path.join('.')}.`;
    if (!this.#catalog)
      return new NoSuchTableError(
        `${start} Pass a catalog, or give it in tables. ${suggest(path[0], [...scope.tables.keys()], 'Those given are')}`,
      );
    const [name] = identifiersOf(path, this.#catalog, scope.namespace);
    if (!name) return new NoSuchTableError(`${start} Write it with its namespace: namespace.${path[0]}.`);
    const beside = await this.#catalog.listTables(name.slice(0, -1)).catch(() => []);
    const known = beside.map((parts) => parts.join('.'));
    return new NoSuchTableError(
      `${start} ${known.length > 0 ? suggest(name.join('.'), known, 'Its namespace has') : 'SHOW TABLES lists them.'}`,
    );
  }
}

function loadView(catalog: Catalog, name: Path): Promise<View | undefined> {
  return catalog
    .loadView(name)
    .catch((error) => (error instanceof UnsupportedFeatureError ? undefined : unlessMissing(error)));
}

export function isTemporaryView(found: unknown): found is TemporaryView {
  return isPlainObject(found) && 'query' in found;
}

function hasNoSnapshots(path: Path): Error {
  return new ValidationError(`${path.join('.')} is not a table, so it has no snapshots to choose from.`);
}

function choiceOf({ state }: PinnedTable, travel: Travel | undefined): SnapshotChoice {
  if (!travel) return {};
  const { kind, value } = travel;
  if (kind === 'timestamp' && value instanceof Date) return { asOf: value };
  if (kind === 'version' && typeof value === 'bigint') return { snapshotId: value };
  if (kind === 'version' && typeof value === 'string')
    return /^-?\d+$/.test(value) && !state.metadata.refs.has(value) ? { snapshotId: value } : { ref: value };
  const expected = kind === 'version' ? 'a snapshot id, or the name of a branch or tag' : 'a time';
  throw new ValidationError(`${kind.toUpperCase()} AS OF is ${describeValue(value)}. Give ${expected}.`);
}
