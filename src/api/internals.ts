// What the public objects are the faces of, for the parts of icecore that are built on them. The key is not exported from
// the package, and each object answers to it with a getter, so that printing one shows no secret.
import type { Batch } from '../columns/vector/vector.js';
import type { TableHandle } from '../engine/change/commit/table-handle.js';
import type { BatchUse } from '../engine/read/scan-request.js';
import type { NestedField } from '../spec/types.js';
import type { TimestampStyle } from '../spec/values.js';

export const INTERNALS: unique symbol = Symbol('internals');

export interface Facade<Internals> {
  /** @internal */
  readonly [INTERNALS]: Internals;
}

export interface TableInternals {
  readonly handle: TableHandle;
  /** The catalog that loaded it, and its identifier there. */
  readonly origin: TableOrigin | undefined;
  /** Tells a typed handle that its own commit has changed the schema. */
  schemaChanged(): void;
}

export interface TableOrigin<Catalog = object> {
  readonly catalog: Catalog;
  readonly name: { readonly namespace: readonly string[]; readonly name: string };
}

/** Rows as columns, which can be read any number of times. */
export interface BatchSource {
  readonly fields: readonly NestedField[];
  readonly timestamps?: TimestampStyle;
  readonly signal?: AbortSignal;
  /** `use` is a hint. */
  batches(use?: BatchUse): AsyncIterable<Batch>;
  /** The same rows as objects, where there is a quicker way to them than through `batches`. */
  rows?(): AsyncIterable<unknown[]>;
  /** Makes the reads of tables behind it known to the writes that may rest on them. Whoever reads the rows calls it. */
  announce?(): void;
}

/** `undefined` for whatever a user gave that is no table. */
export function tableInternals(given: unknown): TableInternals | undefined {
  const internals = (given as Partial<Facade<object>> | null | undefined)?.[INTERNALS];
  return internals && 'handle' in internals ? (internals as TableInternals) : undefined;
}

export function handleOf(table: Facade<TableInternals>): TableHandle {
  return table[INTERNALS].handle;
}

/** The columns behind a scan or any other result, for those who want no row objects. */
export function sourceOf(reader: Facade<BatchSource>): BatchSource {
  return reader[INTERNALS];
}
