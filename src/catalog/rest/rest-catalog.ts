// The client of an Iceberg REST catalog. The server writes the metadata files and checks the requirements.
import type { TableChange } from '../../commit/table-store.js';
import type { TableState } from '../../manifests/model.js';
import { metadataFromJson } from '../../spec/metadata-json.js';
import type { TableDefinition } from '../../spec/new-table.js';
import type { TableUpdate } from '../../spec/updates.js';
import type { WireObject } from '../../spec/wire.js';
import type { FileIO, Properties } from '../../storage/file-io.js';
import { openFileIO } from '../../storage/open-file-io.js';
import { booleanProperty } from '../../storage/store-properties.js';
import { settleAll } from '../../support/concurrency.js';
import { CommitStateUnknownError, NoSuchTableError } from '../../support/errors.js';
import type { CatalogBackend, NamedChange } from '../backend.js';
import { noSuchNamespace, noSuchTable, tableExists } from '../catalog-errors.js';
import { dotted, type Namespace, type TableName } from '../identifiers.js';
import { commitRefusals, creationRefusals, refusals, renameRefusals, succeeds } from './refusals.js';
import { about, RestNamespaces } from './rest-namespaces.js';
import { type Call, NAMESPACE, RestSession, readAnswer, TABLE } from './rest-session.js';
import { RestViews } from './rest-views.js';
import { delegationFromJson, isEmpty, TableAccess } from './table-access.js';
import { identifierFromJson, identifierToJson } from './wire-names.js';
import { commitToJson, createTableToJson } from './wire-requests.js';

/** Each has its own connections and its own cache of manifests. */
const MAX_ACCESSES = 32;

export class RestCatalog implements CatalogBackend {
  readonly namespaces: RestNamespaces;
  readonly views: RestViews;
  readonly #session: RestSession;
  /** For tables that the catalog says nothing of their own about. */
  readonly #io: FileIO;
  /** By name and UUID, the least recently used first. */
  readonly #accesses = new Map<string, TableAccess>();
  readonly #tokens = new WeakMap<FileIO, string | undefined>();
  readonly #etags = new WeakMap<TableState, string | undefined>();

  static async open(properties: Properties): Promise<RestCatalog> {
    return new RestCatalog(await RestSession.open(properties));
  }

  private constructor(session: RestSession) {
    this.namespaces = new RestNamespaces(session);
    this.views = new RestViews(session);
    this.#session = session;
    this.#io = openFileIO(session.properties);
  }

  async listTables(namespace: Namespace): Promise<string[]> {
    const [route, call] = [`GET ${NAMESPACE}/tables`, about('list the tables of', namespace)];
    return (await this.#session.list(route, call, 'identifiers', (item) => identifierFromJson(item).name)).sort();
  }

  tableExists(table: TableName): Promise<boolean> {
    const route = this.#session.supports(`HEAD ${TABLE}`) ? `HEAD ${TABLE}` : `GET ${TABLE}`;
    return succeeds(this.#session.send(route, aboutTable('look for', table)), NoSuchTableError);
  }

  async createTable(table: TableName, definition: TableDefinition, location: string | undefined): Promise<TableState> {
    const body = createTableToJson({ name: table.name, location, definition, isStaged: false });
    // Some servers accept a name that is taken. One that does not let us look still refuses it by itself.
    if (await this.tableExists(table).catch(() => false)) throw tableExists(table);
    return this.#create('tables', table, body);
  }

  stageTable(table: TableName, definition: TableDefinition, location: string | undefined): Promise<TableState> {
    const body = createTableToJson({ name: table.name, location, definition, isStaged: true });
    return this.#create('tables', table, body);
  }

  commitCreation(table: TableName, updates: readonly TableUpdate[]): Promise<TableState> {
    const body = commitToJson({ identifier: table, requirements: [{ type: 'assert-create' }], updates });
    const call = {
      ...aboutTable('create', table),
      body,
      refusal: commitRefusals(() => noSuchNamespace(table.namespace)),
    };
    return this.#session.call(`POST ${TABLE}`, call, (wire) => this.#stateOf(table, wire));
  }

  registerTable(table: TableName, metadataLocation: string): Promise<TableState> {
    return this.#create('register', table, { name: table.name, 'metadata-location': metadataLocation });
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
    const { io } = change.base;
    const call = {
      ...aboutTable('commit to', table),
      body: commitToJson({ identifier: table, ...change }),
      token: this.#tokens.get(io),
      refusal: commitRefusals(() => noSuchTable(table)),
    };
    return this.#session.call(`POST ${TABLE}`, call, (wire) => this.#stateOf(table, wire, io));
  }

  async commitTables(changes: readonly NamedChange[]): Promise<TableState[]> {
    // Some catalogs have only the endpoint for one table, without saying so.
    if (changes.length === 1) return [await this.commitTable(changes[0].table, changes[0].change)];
    await settleAll(changes.map(({ change }) => change.filesWritten));
    const what = `commit to ${changes.map(({ table }) => dotted(table)).join(' and ')} at once`;
    await this.#session.send('POST transactions/commit', {
      what,
      body: { 'table-changes': changes.map(({ table, change }) => commitToJson({ identifier: table, ...change })) },
      refusal: (error) =>
        // A bare 404 is about the endpoint.
        error.code === 404 && !/NoSuch/.test(error.type)
          ? undefined
          : commitRefusals(({ message }) => new NoSuchTableError(`Cannot ${what}: ${message}.`))(error),
    });
    // The commit has happened, so a failure from here on must not pass for one that says it has not.
    return settleAll(changes.map(({ table }) => this.loadTable(table))).catch((cause) => {
      throw new CommitStateUnknownError('The tables could not be loaded after their commit.', { cause });
    });
  }

  async renameTable(from: TableName, to: TableName): Promise<void> {
    await this.#session.send('POST tables/rename', {
      what: `rename ${dotted(from)}`,
      body: { source: identifierToJson(from), destination: identifierToJson(to) },
      refusal: renameRefusals(noSuchTable(from), to, tableExists),
    });
  }

  async dropTable(table: TableName, purge: boolean): Promise<void> {
    const query = { purgeRequested: String(purge) };
    await this.#session.send(`DELETE ${TABLE}`, { ...aboutTable('drop', table), query });
  }

  async close(): Promise<void> {
    for (const { io } of [{ io: this.#io }, ...this.#accesses.values()]) io.close?.();
    this.#accesses.clear();
    this.#session.http.close();
  }

  #create(path: 'tables' | 'register', table: TableName, body: object): Promise<TableState> {
    const call = { ...aboutTable('create', table), body, refusal: creationRefusals(table, tableExists) };
    return this.#session.call(`POST ${NAMESPACE}/${path}`, call, (wire) => this.#stateOf(table, wire));
  }

  #stateOf(table: TableName, wire: WireObject, io?: FileIO): TableState {
    const metadata = metadataFromJson(wire.raw('metadata'));
    const metadataLocation = wire.optional('metadata-location', 'string') ?? '';
    return { name: dotted(table), metadata, metadataLocation, io: io ?? this.#ioFor(table, metadata.tableUuid, wire) };
  }

  #ioFor(table: TableName, uuid: string, wire: WireObject): FileIO {
    const key = `${uuid} ${dotted(table)}`;
    const [known, delegation] = [this.#accesses.get(key), delegationFromJson(wire)];
    const { properties } = this.#session;
    if (isEmpty(delegation) && !properties['s3.signer'] && !booleanProperty(properties, 's3.remote-signing-enabled')) {
      return known?.io ?? this.#io;
    }
    const access = known ?? new TableAccess(this.#session, table, delegation);
    access.delegation = delegation;
    this.#tokens.set(access.io, delegation.config.token);
    this.#accesses.delete(key);
    this.#accesses.set(key, access);
    // One that is forgotten goes on working for the handles that have it.
    for (const old of [...this.#accesses.keys()].slice(0, -MAX_ACCESSES)) this.#accesses.delete(old);
    return access.io;
  }
}

function aboutTable(verb: string, table: TableName): Call {
  return { what: `${verb} ${dotted(table)}`, at: table, refusal: refusals(() => noSuchTable(table)) };
}

function isSame(known: TableState, { metadata, metadataLocation, io }: TableState): boolean {
  const isAsOld = known.metadata.lastUpdatedMs === metadata.lastUpdatedMs;
  return isAsOld && metadataLocation !== '' && known.metadataLocation === metadataLocation && known.io === io;
}
