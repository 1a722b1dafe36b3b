import type { TableState } from '../../engine/metadata/model.js';
import { CommitStateUnknownError, UnsupportedFeatureError, ValidationError } from '../../support/errors.js';
import { noSuchNamespace } from '../catalog-errors.js';
import { dotted, type Namespace, type TableName } from '../identifiers.js';
import type { Pointers, Swap } from '../pointer/pointer-store.js';
import type { GlueClient } from './glue-client.js';
import type { Answers, Table, TableInput } from './glue-model.js';
import { inputOf, metadataLocationOf, tableInput } from './table-input.js';

export function databaseName(namespace: Namespace): string {
  if (namespace.length === 1) return namespace[0];
  throw new ValidationError(`Glue's namespaces have one level, so ${namespace.join('.')} cannot be one.`);
}

/** Glue folds names to lower case, and Athena reads no others than these. */
export function checkNewName(name: string): void {
  if (/^[a-z0-9_]+$/.test(name)) return;
  throw new ValidationError(`"${name}" is no name for Glue. Use lower-case letters, digits and underscores.`);
}

/** Iceberg tables in Glue, locked by version id, which is the only lock that Athena honours. */
export class GlueTables implements Pointers<TableState> {
  readonly #client: GlueClient;
  readonly #skipArchive: boolean;

  constructor(client: GlueClient, skipArchive: boolean) {
    this.#client = client;
    this.#skipArchive = skipArchive;
  }

  /** Those of other formats too. */
  async *all(namespace: Namespace): AsyncGenerator<Table> {
    const DatabaseName = databaseName(namespace);
    let NextToken: string | undefined;
    do {
      const page: Answers['GetTables'] | undefined = await this.#client.read(
        `list the tables of ${DatabaseName}`,
        'GetTables',
        { DatabaseName, NextToken },
      );
      if (!page) throw noSuchNamespace(namespace);
      yield* page.TableList ?? [];
      NextToken = page.NextToken;
    } while (NextToken);
  }

  async list(namespace: Namespace): Promise<string[]> {
    const names: string[] = [];
    for await (const table of this.all(namespace)) if (metadataLocationOf(table)) names.push(table.Name);
    return names.sort();
  }

  async get(name: TableName): Promise<string | undefined> {
    const table = await this.#find(name);
    return table && metadataLocationOf(table);
  }

  add(name: TableName, state: TableState): Promise<boolean> {
    return this.#create(name, tableInput(name.name, state));
  }

  async swap(swaps: readonly Swap<TableState>[]): Promise<boolean> {
    if (swaps.length > 1) throw new UnsupportedFeatureError('Glue cannot commit to several tables at once.');
    const [{ name, base, next }] = swaps;
    const table = await this.#find(name);
    if (!table || metadataLocationOf(table) !== base.metadataLocation) return false;
    const outcome = await this.#client.write(`commit to ${dotted(name)}`, 'UpdateTable', {
      DatabaseName: databaseName(name.namespace),
      TableInput: tableInput(name.name, next, table),
      VersionId: table.VersionId,
      SkipArchive: this.#skipArchive,
    });
    if (outcome === 'done') return true;
    // A proxy may have sent the request twice. If so, the metadata file is in use and must stay.
    const now = await this.get(name).catch((cause) => {
      throw new CommitStateUnknownError(`It is not known whether Glue committed to ${dotted(name)}.`, { cause });
    });
    return now === next.metadataLocation;
  }

  /** Glue has no rename, so this copies and then deletes. A commit that is seen between the two undoes the copy. */
  async rename(from: TableName, to: TableName): Promise<boolean> {
    const table = await this.#find(from);
    if (!table || !(await this.#create(to, { ...inputOf(table), Name: to.name }))) return false;
    try {
      if ((await this.get(from)) === metadataLocationOf(table)) {
        await this.#delete(from);
        return true;
      }
    } catch (error) {
      if (!(error instanceof CommitStateUnknownError)) await this.#delete(to);
      throw error;
    }
    await this.#delete(to);
    return this.rename(from, to);
  }

  async remove(name: TableName): Promise<boolean> {
    return (await this.#find(name)) !== undefined && this.#delete(name);
  }

  /** A table of another format is never read, changed or dropped. */
  async #find(name: TableName): Promise<Table | undefined> {
    const DatabaseName = databaseName(name.namespace);
    const answer = await this.#client.read(`load ${dotted(name)}`, 'GetTable', { DatabaseName, Name: name.name });
    return answer?.Table && metadataLocationOf(answer.Table) ? answer.Table : undefined;
  }

  async #create(name: TableName, TableInput: TableInput): Promise<boolean> {
    checkNewName(name.name);
    const DatabaseName = databaseName(name.namespace);
    const outcome = await this.#client.write(`create ${dotted(name)}`, 'CreateTable', { DatabaseName, TableInput });
    if (outcome === 'missing') throw noSuchNamespace(name.namespace);
    return outcome === 'done';
  }

  async #delete(name: TableName): Promise<boolean> {
    const outcome = await this.#client.write(`drop ${dotted(name)}`, 'DeleteTable', {
      DatabaseName: databaseName(name.namespace),
      Name: name.name,
    });
    return outcome === 'done';
  }
}
