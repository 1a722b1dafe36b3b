import type { Properties } from '../../storage/file-io.js';
import { booleanProperty } from '../../storage/store-properties.js';
import { CatalogError, UnsupportedFeatureError } from '../../support/errors.js';
import type { ViewState } from '../backend.js';
import { namespaceExists, namespaceNotEmpty, noSuchNamespace } from '../catalog-errors.js';
import type { Namespace } from '../identifiers.js';
import type { PointerStore, Pointers } from '../pointer/pointer-store.js';
import { GlueClient } from './glue-client.js';
import type { Answers, Database } from './glue-model.js';
import { checkNewName, databaseName, GlueTables } from './glue-tables.js';

const refuseViews = () => Promise.reject(new UnsupportedFeatureError('Views need a SQL or REST catalog, not Glue.'));

/** AWS Glue's own API. A namespace is a database. */
export class GlueStore implements PointerStore {
  readonly tableDefaults = { 'commit.manifest-merge.enabled': 'true' };
  readonly folderSuffix = '.db';
  readonly tables: GlueTables;
  readonly views: Pointers<ViewState> = {
    list: (namespace) => this.#database(namespace).then(() => []),
    get: async () => undefined,
    remove: async () => false,
    add: refuseViews,
    swap: refuseViews,
    rename: refuseViews,
  };
  readonly #client: GlueClient;

  static async open(properties: Properties): Promise<GlueStore> {
    return new GlueStore(await GlueClient.open(properties), booleanProperty(properties, 'glue.skip-archive') ?? true);
  }

  private constructor(client: GlueClient, skipArchive: boolean) {
    this.#client = client;
    this.tables = new GlueTables(client, skipArchive);
  }

  async createNamespace(namespace: Namespace, properties: Properties): Promise<void> {
    const name = databaseName(namespace);
    checkNewName(name);
    const outcome = await this.#client.write(`create ${name}`, 'CreateDatabase', {
      DatabaseInput: databaseInput(name, properties),
    });
    if (outcome === 'missing') throw new CatalogError('Glue has no such catalog. Check glue.id.');
    if (outcome !== 'done') throw namespaceExists(namespace);
  }

  async listNamespaces(parent: Namespace): Promise<Namespace[]> {
    if (parent.length > 0) return this.#database(parent).then(() => []);
    const names: string[] = [];
    let NextToken: string | undefined;
    do {
      const page: Answers['GetDatabases'] | undefined = await this.#client.read('list the databases', 'GetDatabases', {
        NextToken,
      });
      for (const { Name } of page?.DatabaseList ?? []) names.push(Name);
      NextToken = page?.NextToken;
    } while (NextToken);
    return names.sort().map((name) => [name]);
  }

  async loadNamespaceProperties(namespace: Namespace): Promise<Record<string, string>> {
    return propertiesOf(await this.#database(namespace));
  }

  async updateNamespaceProperties(
    namespace: Namespace,
    updates: Properties,
    removals: readonly string[],
  ): Promise<void> {
    const Name = databaseName(namespace);
    const database = await this.#database(namespace);
    const kept = Object.entries(propertiesOf(database)).filter(([key]) => !removals.includes(key));
    const DatabaseInput = {
      ...databaseInput(Name, { ...Object.fromEntries(kept), ...updates }),
      CreateTableDefaultPermissions: database.CreateTableDefaultPermissions,
    };
    const outcome = await this.#client.write(`update ${Name}`, 'UpdateDatabase', { Name, DatabaseInput });
    if (outcome !== 'done') throw new CatalogError(`Another client changed ${Name} at the same time. Try again.`);
  }

  /** Glue would drop the database's tables with it, whatever their format. */
  async dropNamespace(namespace: Namespace): Promise<void> {
    const Name = databaseName(namespace);
    if (!(await this.tables.all(namespace).next()).done) throw namespaceNotEmpty(namespace);
    const outcome = await this.#client.write(`drop ${Name}`, 'DeleteDatabase', { Name });
    if (outcome !== 'done') throw outcome === 'missing' ? noSuchNamespace(namespace) : namespaceNotEmpty(namespace);
  }

  async close(): Promise<void> {
    this.#client.close();
  }

  async #database(namespace: Namespace): Promise<Database> {
    const Name = databaseName(namespace);
    const answer = await this.#client.read(`load ${Name}`, 'GetDatabase', { Name });
    if (!answer?.Database) throw noSuchNamespace(namespace);
    return answer.Database;
  }
}

function databaseInput(Name: string, { location, comment, ...Parameters }: Properties): Database {
  return { Name, LocationUri: location, Description: comment, Parameters };
}

function propertiesOf({ Parameters, LocationUri: location, Description: comment }: Database): Record<string, string> {
  return { ...Parameters, ...(location && { location }), ...(comment && { comment }) };
}
