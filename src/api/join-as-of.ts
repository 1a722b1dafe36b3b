import type { KeyOption } from '../engine/change/rows/merge.js';
import { announceHead, type ScanRequest } from '../engine/read/scan-request.js';
import { VERSION_FIELDS } from '../features/history/added-columns.js';
import type { Dimension, JoinRequest } from '../features/history/join-as-of.js';
import { holdsVersions, readSaved, savedStateOf } from '../features/history/saved-versions.js';
import type { UntypedRow } from '../spec/schema.js';
import { currentSchema } from '../spec/table-metadata.js';
import { ValidationError } from '../support/errors.js';
import { checkChoice, checkOptions, describeValue } from '../support/options.js';
import { sourceOf, tableInternals } from './internals.js';
import { RowReader } from './row-reader.js';
import { checkBackdated, Versions } from './versions.js';

export interface JoinAsOfOptions<DimensionRow = UntypedRow> {
  /** The dimension's key, which the facts have under the same names. */
  readonly on: KeyOption<DimensionRow>;
  /** A timestamp or date column of the facts. Without a zone, it is read as UTC. */
  readonly at: string;
  /** With `earliest`, facts older than the whole history get its first state. The default is `null`. */
  readonly beforeFirst?: 'null' | 'earliest';
  /**
   * What a commit is that takes effect before the stated time of an earlier commit to the same key: a correction that
   * drops the later versions (`supersede`), or a late arrival that holds until the next (`insert`). By default, an error.
   */
  readonly backdated?: 'supersede' | 'insert';
}

export interface Joined<Fact = UntypedRow, DimensionRow = UntypedRow> {
  fact: Fact;
  /** `null` where no version was in force. */
  dimension: DimensionRow | null;
}

/** A table whose rows are of this type, or its versions. */
export type HasVersions<Row> = { readonly types?: { readonly own: Row } } & (
  | { versions: unknown }
  | { saveTo: unknown }
);

const ADDED = VERSION_FIELDS.length;

function dimensionOf(given: object, { on, backdated }: JoinRequest, signal: AbortSignal | undefined): Dimension {
  if (given instanceof Versions) {
    const source = sourceOf(Versions.settled(given, backdated));
    return { name: 'the dimension', fields: source.fields.slice(0, -ADDED), versions: () => source.batches() };
  }
  const table = tableInternals(given)?.handle.state;
  if (!table) throw new ValidationError(`joinAsOf takes a table or its versions, not ${describeValue(given)}.`);
  const { fields } = currentSchema(table.metadata);
  if (holdsVersions(table.metadata)) {
    if (backdated !== undefined && backdated !== savedStateOf(table.metadata).backdated) {
      throw new ValidationError(
        `${table.name} holds saved versions, whose backdated commits are settled already. Leave backdated out, or save them again with backdated: '${backdated}'.`,
      );
    }
    const own = fields.filter(({ id }) => id > ADDED);
    const interval = VERSION_FIELDS.slice(0, 2).map((field, index) => ({ ...field, id: index + 1 }));
    return { name: table.name, fields: own, versions: () => readSaved(table, [...own, ...interval], signal) };
  }
  return {
    name: table.name,
    fields,
    async *versions() {
      const { planVersions, versionBatches } = await import('../features/history/versions.js');
      yield* versionBatches(planVersions(table, [...fields, ...VERSION_FIELDS], { key: on, backdated, signal }), {});
    },
  };
}

export function joinAsOf<Row>(scan: ScanRequest, given: object, options: JoinRequest): RowReader<Row> {
  checkOptions('joinAsOf', options, ['on', 'at', 'beforeFirst', 'backdated']);
  checkBackdated(options.backdated);
  checkChoice('beforeFirst', options.beforeFirst ?? undefined, ['null', 'earliest']);
  const request = { ...options };
  const dimension = dimensionOf(given, request, scan.signal);
  const table = tableInternals(given)?.handle.state;
  const engine = () => import('../features/history/join-as-of.js');
  return new RowReader({
    fields: [
      { id: -1, name: 'fact', required: true, type: { kind: 'struct', fields: scan.fields } },
      { id: -2, name: 'dimension', required: false, type: { kind: 'struct', fields: dimension.fields } },
    ],
    timestamps: scan.timestamps,
    signal: scan.signal,
    announce() {
      scan.announce();
      if (table) announceHead(table, undefined);
      else sourceOf(given as Versions<unknown>).announce?.();
    },
    async *batches() {
      yield* (await engine()).joinedBatches(scan, dimension, request);
    },
    async *rows() {
      yield* (await engine()).joinedRows(scan, dimension, request);
    },
  });
}
