// Whether a read would still give the same rows. Files are compared first, and then the rows of those that differ, so
// neither a compaction nor a change to other rows of the same file is a conflict.
import { encodeKeys } from '../../../columns/compute/keys.js';
import { xxHash64 } from '../../../formats/parquet/xxhash64.js';
import { currentSchema, headOf, MAIN_BRANCH } from '../../../spec/table-metadata.js';
import { childFields, type NestedField, sameType } from '../../../spec/types.js';
import { viewOf } from '../../../support/bytes.js';
import { CommitConflictError, NoSuchFileError } from '../../../support/errors.js';
import { fieldIdsOf } from '../../expressions/expression.js';
import type { TableState } from '../../metadata/model.js';
import type { FileTask } from '../../read/file-task.js';
import { planFiles } from '../../read/plan-files.js';
import { readTasks } from '../../read/read-tasks.js';
import type { RowRead } from '../../read/row-read.js';
import type { Draft } from '../commit/draft.js';
import { contentSignature } from '../rows/operation.js';

/** The number of some rows and the sums of their hashes' halves: the same for the same rows in any order. */
interface Digest {
  count: number;
  high: number;
  low: number;
}

export class ReadCheck {
  readonly #read: RowRead;
  readonly #signal: AbortSignal | undefined;
  /** By a file's content signature. */
  readonly #digests = new Map<string, Digest>();
  #tasks: Promise<FileTask[]> | undefined;

  constructor(read: RowRead, signal: AbortSignal | undefined) {
    this.#read = read;
    this.#signal = signal;
  }

  /** Takes note of what the read found in a transaction's own files, which a replay may delete. */
  async preserve(locations: ReadonlySet<string>): Promise<void> {
    const isOwn = (task: FileTask) => [task, ...task.deletes].some(({ file }) => locations.has(file.filePath));
    await this.#digest(this.#read.table, (await this.#plan()).filter(isOwn));
  }

  /** Throws unless the draft holds the rows that were read. Its commit then requires the branch to stay put. */
  async check(draft: Draft): Promise<void> {
    const { branch } = this.#read;
    draft.requireRef(branch);
    const holds = await this.#holdsIn(draft.state).catch((error) => {
      // What was read has expired, and can no longer be compared.
      if (error instanceof NoSuchFileError) return false;
      throw error;
    });
    if (holds) return;
    const where = branch === MAIN_BRANCH ? draft.name : `the branch "${branch}" of ${draft.name}`;
    throw new CommitConflictError(
      `Rows of ${where} have changed since they were read for this write, so nothing was committed. Refresh the table and read them again; a transaction does that with { retry: true }. To restore an earlier state on purpose, scan it by its snapshotId.`,
    );
  }

  async #holdsIn(now: TableState): Promise<boolean> {
    const { table, branch, snapshot, filter } = this.#read;
    if (branch !== MAIN_BRANCH && !now.metadata.refs.has(branch)) return false;
    if (!this.#hasSameNames(now)) return false;
    const head = headOf(now.metadata, branch);
    if (head?.snapshotId === snapshot?.snapshotId && head?.manifestList === snapshot?.manifestList) return true;
    const schema = currentSchema(now.metadata);
    const isAsRead = (id: number) => {
      const then = currentSchema(table.metadata).findField(id);
      const field = schema.findField(id);
      return !then || (field !== undefined && haveSameShape(then, field));
    };
    if (![...fieldIdsOf(filter)].every(isAsRead)) return false;
    const before = await this.#plan();
    const after = await planFiles(now, head, filter, { signal: this.#signal });
    const gone = without(before, after);
    const come = without(after, before);
    if (gone.length === 0 && come.length === 0) return true;
    const hasNewColumns = !this.#read.fields && schema.fields.length !== this.#fields.length;
    if (hasNewColumns || !this.#fields.every(({ id }) => isAsRead(id))) return false;
    const old = await this.#digest(table, gone);
    const fresh = await this.#digest(now, come, old.count);
    return old.count === fresh.count && old.high === fresh.high && old.low === fresh.low;
  }

  /** What was read goes back by name, and must not land in another column. A new column's default is a change too. */
  #hasSameNames(now: TableState): boolean {
    const then = currentSchema(this.#read.table.metadata);
    const schema = currentSchema(now.metadata);
    if (then === schema) return true;
    const isNamedAlike = (field: NestedField): boolean =>
      !then.findField(field.id) ||
      (schema.findField(field.id)?.name === field.name && childFields(field.type).every(isNamedAlike));
    const isNewValue = (field: NestedField): boolean =>
      then.findField(field.id) ? childFields(field.type).some(isNewValue) : field.initialDefault !== undefined;
    return this.#fields.every(isNamedAlike) && (this.#read.fields !== undefined || !schema.fields.some(isNewValue));
  }

  get #fields(): readonly NestedField[] {
    return this.#read.fields ?? currentSchema(this.#read.table.metadata).fields;
  }

  #plan(): Promise<FileTask[]> {
    const { table, snapshot, filter } = this.#read;
    this.#tasks ??= planFiles(table, snapshot, filter, { signal: this.#signal });
    return this.#tasks;
  }

  /** Of all the tasks' rows. It stops at more than `mostRows`, and gives only a count that is too high. */
  async #digest(table: TableState, tasks: readonly FileTask[], mostRows = Number.POSITIVE_INFINITY): Promise<Digest> {
    const fields = this.#fields;
    const unknown = tasks.filter((task) => !this.#digests.has(contentSignature(task)));
    const found = new Map(unknown.map((task) => [task, { count: 0, high: 0, low: 0 }]));
    const options = { schema: this.#read.schema, fields, signal: this.#signal };
    let count = 0;
    for await (const { task, batch } of readTasks(table, unknown, options)) {
      count += batch.length;
      if (count > mostRows) return { count, high: 0, low: 0 };
      const digest = found.get(task) as Digest;
      digest.count += batch.length;
      if (fields.length === 0) continue;
      const columns = fields.map(({ type }, index) => ({ vector: batch.columns[index], type }));
      const { data, offsets } = encodeKeys(columns, 'same');
      const view = viewOf(data);
      for (let row = 0; row < batch.length; row++) addHash(digest, xxHash64(view, offsets[row], offsets[row + 1]));
    }
    for (const [task, digest] of found) this.#digests.set(contentSignature(task), digest);
    const total = { count: 0, high: 0, low: 0 };
    for (const task of tasks) {
      const digest = this.#digests.get(contentSignature(task)) as Digest;
      total.count += digest.count;
      addHash(total, digest);
    }
    return total;
  }
}

function addHash(digest: Digest, { high, low }: { high: number; low: number }): void {
  digest.high = (digest.high + high) | 0;
  digest.low = (digest.low + low) | 0;
}

function without(tasks: readonly FileTask[], others: readonly FileTask[]): FileTask[] {
  const signatures = new Set(others.map(contentSignature));
  return tasks.filter((task) => !signatures.has(contentSignature(task)));
}

/** Names aside. */
function haveSameShape(a: NestedField, b: NestedField): boolean {
  const ours = childFields(a.type);
  const theirs = childFields(b.type);
  if (ours.length === 0) return sameType(a.type, b.type);
  const isKept = (child: NestedField) => theirs.some((other) => other.id === child.id && haveSameShape(child, other));
  return ours.length === theirs.length && ours.every(isKept);
}
