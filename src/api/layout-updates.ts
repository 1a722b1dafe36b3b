import type { SpecEdit } from '../engine/change/alter/update-layout.js';

/**
 * Changes to how future files are partitioned.
 *
 * @example
 * await table.updateSpec().addField('hour(order_ts)').removeField('order_ts_day').commit();
 */
export class SpecUpdate<Handle> {
  readonly #edits: SpecEdit[] = [];
  readonly #commit: (edits: readonly SpecEdit[]) => Promise<Handle>;

  constructor(commit: (edits: readonly SpecEdit[]) => Promise<Handle>) {
    this.#commit = commit;
  }

  /** `term` is a column, or a transform of one such as `'bucket(16, store_id)'`. */
  addField(term: string, name?: string): this {
    this.#edits.push({ kind: 'add', term, name });
    return this;
  }

  /** By its name, or by its transform. */
  removeField(field: string): this {
    this.#edits.push({ kind: 'remove', field });
    return this;
  }

  renameField(field: string, name: string): this {
    this.#edits.push({ kind: 'rename', field, name });
    return this;
  }

  commit(): Promise<Handle> {
    return this.#commit([...this.#edits]);
  }
}

/**
 * A new sort order for future files, in place of the whole old one. With no terms, they are unsorted.
 *
 * @example
 * await table.updateSortOrder().asc('store_id').desc('order_ts').commit();
 */
export class SortOrderUpdate<Handle> {
  readonly #terms: string[] = [];
  readonly #commit: (terms: readonly string[]) => Promise<Handle>;

  constructor(commit: (terms: readonly string[]) => Promise<Handle>) {
    this.#commit = commit;
  }

  /** Terms as `sortBy` takes them, such as `'order_ts desc nulls first'`. */
  by(...terms: string[]): this {
    this.#terms.push(...terms);
    return this;
  }

  asc(term: string, nulls: 'first' | 'last' = 'first'): this {
    return this.by(`${term} asc nulls ${nulls}`);
  }

  desc(term: string, nulls: 'first' | 'last' = 'last'): this {
    return this.by(`${term} desc nulls ${nulls}`);
  }

  commit(): Promise<Handle> {
    return this.#commit([...this.#terms]);
  }
}
