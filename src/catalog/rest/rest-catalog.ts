// The client of an Iceberg REST catalog. The server writes the metadata files and checks the requirements.

import type { TableChange } from '../../engine/change/commit/table-store.js';
import type { TableState } from '../../engine/metadata/model.js';
import { metadataFromJson } from '../../spec/metadata-json.js';
import type { TableDefinition } from '../../spec/new-table.js';
import { findSnapshot } from '../../spec/table-metadata.js';
import type { TableUpdate } from '../../spec/updates.js';
import { WireObject } from '../../spec/wire.js';
import type { FileIO, Properties } from '../../storage/file-io.js';
import { joinLocation } from '../../storage/locations.js';
import { openFileIO } from '../../storage/open-file-io.js';
import type { Buckets } from '../../storage/r2-binding.js';
import { settleAll } from '../../support/concurrency.js';
import {
  CatalogError,
  CommitStateUnknownError,
  NoSuchTableError,
  UnsupportedFeatureError,
  ValidationError,
} from '../../support/errors.js';
import { Lru } from '../../support/lru.js';
import type { CatalogBackend, NamedChange } from '../backend.js';
import { noSuchNamespace, noSuchTable, tableExists } from '../catalog-errors.js';
import { dotted, folderName, type Namespace, type TableName } from '../identifiers.js';
import { commitCheck, notShown } from './commit-evidence.js';
import { delegationFromJson, isEmpty } from './delegation.js';
import { checkNessieKeeps, isNessie } from './nessie.js';
import { withNextIds } from './next-ids.js';
import {
  commitRefusals,
  creationRefusals,
  isLimit,
  refusals,
  renameRefusals,
  succeeds,
  withLimits,
} from './refusals.js';
import { about, RestNamespaces } from './rest-namespaces.js';
import { type Call, NAMESPACE, RestSession, readAnswer, TABLE } from './rest-session.js';
import { RestViews } from './rest-views.js';
import { isPlannedByServer, needsOwnAccess, TableAccess } from './table-access.js';
import { identifierFromJson, identifierToJson } from './wire-names.js';
import { type CreateTableRequest, commitToJson, createTableToJson } from './wire-requests.js';

/** Each has its own connections and its own cache of manifests. */
const MAX_ACCESSES = 32;

export class RestCatalog implements CatalogBackend {
  readonly appliesToLatest = true;
  readonly namespaces: RestNamespaces;
  readonly views: RestViews;
  readonly properties: Properties;
  readonly #buckets: Buckets | undefined;
  readonly #session: RestSession;
  /** For tables that the catalog says nothing of their own about. */
  readonly #io: FileIO;
  /** By name and UUID. One that is forgotten goes on working for the handles that have it. */
  readonly #accesses = new Lru<TableAccess>(MAX_ACCESSES);
  readonly #tokens = new WeakMap<FileIO, string | undefined>();
  readonly #etags = new WeakMap<TableState, string | undefined>();

  static async open(properties: Properties, buckets?: Buckets): Promise<RestCatalog> {
    return new RestCatalog(await RestSession.open(properties), buckets);
  }

  private constructor(session: RestSession, buckets: Buckets | undefined) {
    this.properties = session.properties;
    this.#buckets = buckets;
    this.namespaces = new RestNamespaces(session);
    this.views = new RestViews(session);
    this.#session = session;
    this.#io = openFileIO(session.properties, { buckets });
  }

  async listTables(namespace: Namespace): Promise<string[]> {
    const [route, call] = [`GET ${NAMESPACE}/tables`, about('list the tables of', namespace)];
    return (await this.#session.list(route, call, 'identifiers', (item) => identifierFromJson(item).name)).sort();
  }

  tableExists(table: TableName): Promise<boolean> {
    const call = aboutTable('look for', table);
    const looking = this.#session.supports(`HEAD ${TABLE}`)
      ? this.#session.send(`HEAD ${TABLE}`, call)
      : this.#session.call(`GET ${TABLE}`, call, (wire) => new WireObject(wire.raw('metadata'), 'its metadata'));
    return succeeds(looking, NoSuchTableError);
  }

  async createTable(table: TableName, definition: TableDefinition, location: string | undefined): Promise<TableState> {
    // Some servers accept a name that is taken. One that does not let us look still refuses it by itself.
    if (await this.tableExists(table).catch(() => false)) throw tableExists(table);
    const state = await this.#createAt(table, { name: table.name, location, definition, isStaged: false });
    // Metadata without a file is only staged, for all that the answer shows.
    return state.metadataLocation ? state : this.#loadCreated(table);
  }

  stageTable(table: TableName, definition: TableDefinition, location: string | undefined): Promise<TableState> {
    return this.#createAt(table, { name: table.name, location, definition, isStaged: true });
  }

  async commitCreation(table: TableName, updates: readonly TableUpdate[]): Promise<TableState> {
    checkNessieKeeps(this.#session, table, updates);
    const body = commitToJson({
      identifier: table,
      requirements: [{ type: 'assert-create' }],
      updates: withNextIds(updates),
    });
    const call = {
      ...aboutTable('create', table),
      body,
      refusal: commitRefusals(() => noSuchNamespace(table.namespace)),
    };
    const state = await this.#session.call(`POST ${TABLE}`, call, (wire) => this.#stateOf(table, wire, 'commit'));
    const snapshot = updates.findLast((update) => update.action === 'add-snapshot')?.snapshot;
    if (snapshot && !findSnapshot(state.metadata, snapshot.snapshotId)) throw notShown(state.name, 'its first rows');
    return this.#located(table, state);
  }

  async registerTable(table: TableName, metadataLocation: string): Promise<TableState> {
    const startedMs = Date.now();
    await this.#create('register', table, { name: table.name, 'metadata-location': metadataLocation });
    // The answer does not name the table, and Nessie may have registered it under its old name.
    const state = await this.#loadCreated(table);
    await (await import('./rest-claims.js')).claimRegistration(state, startedMs);
    return state;
  }

  async loadTable(table: TableName, known?: TableState): Promise<TableState> {
    const etag = known && this.#etags.get(known);
    const call = { ...aboutTable('load', table), ...(etag && { headers: { 'if-none-match': etag } }) };
    const answer = await this.#session.send(`GET ${TABLE}`, call);
    if (known && answer.status === 304) return known;
    const loaded = readAnswer(call.what, answer, (wire) => this.#stateOf(table, wire));
    const state = known && isSame(known, loaded) ? known : loaded;
    this.#etags.set(state, answer.etag);
    return state;
  }

  async commitTable(table: TableName, change: TableChange): Promise<TableState> {
    await change.filesWritten;
    const check = this.#checkFor({ table, change });
    const call = {
      ...aboutTable('commit to', table),
      body: changeToJson({ table, change }),
      token: this.#tokens.get(change.base.io),
      refusal: commitRefusals(() => noSuchTable(table)),
    };
    const { io, planner } = change.base;
    const stored = await this.#session.call(`POST ${TABLE}`, call, (wire) => storedOf(table, wire));
    return this.#located(table, check({ ...stored, io, planner }));
  }

  async commitTables(changes: readonly NamedChange[]): Promise<TableState[]> {
    // Some catalogs have only the endpoint for one table, without saying so.
    if (changes.length === 1) return [await this.commitTable(changes[0].table, changes[0].change)];
    await settleAll(changes.map(({ change }) => change.filesWritten));
    const checks = changes.map((change) => this.#checkFor(change));
    const what = `commit to ${changes.map(({ table }) => dotted(table)).join(' and ')} at once`;
    await this.#session.send('POST transactions/commit', {
      what,
      body: { 'table-changes': changes.map(changeToJson) },
      acceptsText: true,
      refusal: (error) =>
        // A bare 404 is about the endpoint.
        error.code === 404 && !/NoSuch/.test(error.type)
          ? new UnsupportedFeatureError(
              `Cannot ${what}: the catalog has no endpoint for that. Commit to each by itself.`,
            )
          : commitRefusals(({ message }) => new NoSuchTableError(`Cannot ${what}: ${message}.`))(error),
    });
    // The commit may have happened, so a failure from here on must not pass for one that says it has not.
    const states = await settleAll(changes.map(({ table }) => this.loadTable(table))).catch((cause) => {
      throw new CommitStateUnknownError('The tables could not be loaded after their commit.', { cause });
    });
    return states.map((state, i) => checks[i](state));
  }

  renameTable(from: TableName, to: TableName): Promise<void> {
    const call = {
      what: `rename ${dotted(from)}`,
      body: { source: identifierToJson(from), destination: identifierToJson(to) },
      refusal: renameRefusals(noSuchTable(from), to, tableExists),
    };
    const isDone = async () => (await this.tableExists(to)) && !(await this.tableExists(from));
    return this.#session.change('POST tables/rename', call, { isDone });
  }

  async dropTable(table: TableName, purge: boolean): Promise<void> {
    const { checkOnlyCatalog, dropWithClaim } = await import('./rest-claims.js');
    // A table that cannot be loaded can still be dropped.
    const known = await this.loadTable(table).catch(() => undefined);
    if (!purge) {
      const drop = () => this.#drop(table, false);
      // Nessie's other commits still have the table.
      return known && !isNessie(this.#session) ? dropWithClaim(known, drop) : drop();
    }
    if (known) await checkOnlyCatalog(known);
    try {
      await this.#drop(table, true);
    } catch (error) {
      if (!isLimit(error, 'no-purge')) throw error;
      // Glue leaves the files to the client. They are found first, so that a table which cannot be read is left whole.
      const state = await this.loadTable(table);
      const { filesToPurge } = await import('../../features/maintenance/purge.js');
      const files = await filesToPurge(state, () => this.loadTable(table));
      await this.#drop(table, false);
      await state.io.delete(files);
    }
  }

  async close(): Promise<void> {
    for (const { io } of [{ io: this.#io }, ...this.#accesses.values()]) io.close?.();
    this.#accesses.clear();
    this.#session.http.close();
  }

  #loadCreated(table: TableName): Promise<TableState> {
    return this.loadTable(table).catch((cause) => {
      throw new CommitStateUnknownError(
        `The catalog accepted the new table ${dotted(table)}, but it cannot be loaded. Look before you repeat it.`,
        { cause },
      );
    });
  }

  /** Nessie answers a commit with an address of its own, where a load gives the metadata file's location. */
  async #located(table: TableName, state: TableState): Promise<TableState> {
    if (!isNessie(this.#session) || !/^https?:/.test(state.metadataLocation)) return state;
    const loaded = await this.loadTable(table).catch(() => state);
    return loaded.metadata.tableUuid === state.metadata.tableUuid ? loaded : state;
  }

  #drop(table: TableName, purge: boolean): Promise<void> {
    const { refusal, ...about } = aboutTable('drop', table);
    const call: Call = {
      ...about,
      query: { purgeRequested: String(purge) },
      // Polaris forbids it by its operator's choice, which is not for a client to get around.
      refusal: (error) =>
        purge && error.code === 403 && /purge/i.test(error.message)
          ? new CatalogError(`Cannot ${about.what}: the catalog says "${error.message}". Drop it without purge.`)
          : refusal?.(error),
    };
    const limits = purge
      ? { 'no-purge': 'Drop it without purge.' }
      : { 'needs-purge': 'Drop it with purge, if its files may be deleted too.' };
    const isDone = async () => !(await this.tableExists(table));
    return this.#session.change(`DELETE ${TABLE}`, withLimits(call, limits), { isDone });
  }

  /** Refuses a change that the catalog would not keep, and gives the check of the state that follows it. */
  #checkFor({ table, change }: NamedChange): (state: TableState) => TableState {
    checkNessieKeeps(this.#session, table, change.updates);
    return commitCheck(change, { hasHistory: !isNessie(this.#session) });
  }

  /** The catalog chooses the location if it can, as most refuse to be told. Glue cannot. */
  async #createAt(table: TableName, request: CreateTableRequest): Promise<TableState> {
    try {
      return await this.#create('tables', table, createTableToJson(request));
    } catch (error) {
      if (request.location !== undefined || !isLimit(error, 'needs-location')) throw error;
      const { location: folder } = await this.namespaces.loadNamespaceProperties(table.namespace);
      if (!folder) throw new ValidationError(error.message);
      const location = joinLocation(folder, folderName(table.name));
      return this.#create('tables', table, createTableToJson({ ...request, location }));
    }
  }

  #create(path: 'tables' | 'register', table: TableName, body: object): Promise<TableState> {
    const call = withLimits(
      { ...aboutTable('create', table), body, refusal: creationRefusals(table, tableExists) },
      {
        'no-staging': 'Create the table first, and then write to it.',
        'needs-location': `Give the table a location, or set the property "location" of the namespace ${table.namespace.join('.')}.`,
      },
    );
    return this.#session.call(`POST ${NAMESPACE}/${path}`, call, (wire) => this.#stateOf(table, wire));
  }

  /** The answer to a commit says nothing of access, so what is known of it stays. */
  #stateOf(table: TableName, wire: WireObject, answerTo: 'load' | 'commit' = 'load'): TableState {
    const stored = storedOf(table, wire);
    const key = `${stored.metadata.tableUuid} ${stored.name}`;
    const known = this.#accesses.get(key);
    const delegation = answerTo === 'commit' && known ? known.delegation : delegationFromJson(wire);
    if (!known && !needsOwnAccess(this.#session, delegation)) return { ...stored, io: this.#io };
    const access = known ?? new TableAccess(this.#session, table, delegation, this.#buckets);
    if (!isEmpty(delegation)) access.delegation = delegation;
    this.#tokens.set(access.io, access.delegation.config.token);
    this.#accesses.set(key, access);
    return {
      ...stored,
      io: access.io,
      planner: isPlannedByServer(this.#session, delegation) ? access.planner : undefined,
    };
  }
}

function changeToJson({ table, change: { base, requirements, updates } }: NamedChange): object {
  return commitToJson({ identifier: table, requirements, updates: withNextIds(updates, base.metadata) });
}

function storedOf(table: TableName, wire: WireObject): Omit<TableState, 'io'> {
  const metadata = metadataFromJson(wire.raw('metadata'));
  return { name: dotted(table), metadata, metadataLocation: wire.optional('metadata-location', 'string') ?? '' };
}

function aboutTable(verb: string, table: TableName): Call {
  return { what: `${verb} ${dotted(table)}`, at: table, refusal: refusals(() => noSuchTable(table)) };
}

function isSame(known: TableState, { metadata, metadataLocation, io, planner }: TableState): boolean {
  const isAsOld = known.metadata.lastUpdatedMs === metadata.lastUpdatedMs;
  const isReachedAlike = known.io === io && known.planner === planner;
  return isAsOld && isReachedAlike && metadataLocation !== '' && known.metadataLocation === metadataLocation;
}
