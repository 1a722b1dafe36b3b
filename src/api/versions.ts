import type { RowFilter } from '../engine/expressions/operators.js';
import type { TableState } from '../engine/metadata/model.js';
import { announceHead } from '../engine/read/scan-request.js';
import { VERSION_FIELDS, withAddedColumns } from '../features/history/added-columns.js';
import type { HistoryRange } from '../features/history/range.js';
import type { Destination } from '../features/history/save-versions.js';
import type { VersionsRequest } from '../features/history/versions.js';
import type { UntypedRow } from '../spec/schema.js';
import { currentSchema } from '../spec/table-metadata.js';
import type { TimestampStyle } from '../spec/values.js';
import { NoSuchTableError, ValidationError } from '../support/errors.js';
import { checkChoice } from '../support/options.js';
import { checkHistoryOptions, type HistoryReadOptions, type NamesFor, type WithColumns } from './changes.js';
import type { Facade, TableInternals } from './internals.js';
import { handleOf, sourceOf } from './internals.js';
import { RowReader } from './row-reader.js';

export interface VersionColumns {
  /** `null` for a row that was already there at `from`. */
  valid_from: Date | null;
  /** Exclusive; `null` while the version is current. */
  valid_to: Date | null;
  is_current: boolean;
  snapshot_id: bigint;
}

export type Version<Row = UntypedRow, Names = unknown> = WithColumns<Row, VersionColumns, Names>;

export interface VersionsOptions<Row = UntypedRow, Names = NamesFor<VersionColumns>, Style = TimestampStyle>
  extends HistoryRange,
    HistoryReadOptions<Row, Names, Style> {
  /** The versions to return. It may name the added columns too. */
  readonly rowFilter?: RowFilter<Version<Row, Names>>;
  /**
   * What a commit is that takes effect before the stated time of an earlier commit to the same key: a correction that
   * drops the later versions (`supersede`), or a late arrival that holds until the next (`insert`). By default, an error.
   */
  readonly backdated?: 'supersede' | 'insert';
}

export function checkBackdated(backdated: unknown): void {
  checkChoice('backdated', backdated, ['supersede', 'insert']);
}

type Identifier = string | readonly string[];

/** What a table needs of its catalog to save versions beside itself. */
export interface Siblings<Table> {
  loadTable(identifier: Identifier): Promise<Table>;
  createTable(
    identifier: Identifier,
    options: Parameters<Destination['create']>[0] & { ifNotExists: true },
  ): Promise<Table>;
}

/** Each key's history, in the order of the keys and then of time. `Own` is the table's row, without the added columns, and `Table` what they are saved as. */
export class Versions<Row, Own = Row, Table = unknown> extends RowReader<Row> {
  /** Only a type. */
  declare readonly types?: { readonly own: Own };
  readonly #table: TableState;
  readonly #request: VersionsRequest;
  readonly #siblings: Siblings<Table & Facade<TableInternals>> | undefined;

  constructor(table: TableState, options: VersionsOptions, siblings?: Siblings<Table & Facade<TableInternals>>) {
    checkHistoryOptions('versions', options, ['to', 'rowFilter', 'backdated']);
    checkBackdated(options.backdated);
    const request = { ...options } as VersionsRequest;
    const fields = withAddedColumns(currentSchema(table.metadata).fields, VERSION_FIELDS, options.columnNames);
    super({
      fields,
      timestamps: options.timestamps,
      signal: options.signal,
      announce: () => announceHead(table, request.to),
      async *batches() {
        const { planVersions, versionBatches } = await import('../features/history/versions.js');
        yield* versionBatches(planVersions(table, fields, request), request);
      },
    });
    this.#table = table;
    this.#request = request;
    this.#siblings = siblings;
  }

  /** @internal The same versions, with backdated commits settled as a join says. */
  static settled(versions: Versions<unknown>, backdated: VersionsOptions['backdated']): Versions<unknown> {
    const request = versions.#request;
    if (backdated === undefined || backdated === request.backdated) return versions;
    if (request.backdated === undefined)
      return new Versions(versions.#table, { ...request, backdated } as VersionsOptions);
    throw new ValidationError(
      `The versions have backdated: '${request.backdated}', and the join has '${backdated}'. Leave one of them out.`,
    );
  }

  /**
   * Creates that table with these versions, or extends it with the commits made since it was last saved to.
   *
   * @example
   * const saved = await table.versions({ key: 'product_id' }).saveTo('kiosko.dim_product_versions');
   */
  async saveTo(identifier: Identifier): Promise<Table> {
    const siblings = this.#siblings;
    if (!siblings)
      throw new ValidationError(
        `${this.#table.name} was opened without a catalog, so there is none to save versions in.`,
      );
    const { planVersions } = await import('../features/history/versions.js');
    const { saveVersions } = await import('../features/history/save-versions.js');
    await saveVersions(planVersions(this.#table, sourceOf(this).fields, this.#request), this.#request, {
      load: () =>
        siblings
          .loadTable(identifier)
          .then(handleOf, (error) => (error instanceof NoSuchTableError ? undefined : Promise.reject(error))),
      create: async (options) => handleOf(await siblings.createTable(identifier, { ...options, ifNotExists: true })),
    });
    return siblings.loadTable(identifier);
  }
}
