// `<name>_versions`: every version of every row, laid out as `versions().saveTo` does.

import type { RowPool, RowRef } from '../../../columns/convert/row-pool.js';
import { constantVector, datumAt, longAt, vectorOfDatums } from '../../../columns/vector/datums.js';
import { nullVector } from '../../../columns/vector/layout.js';
import { indicesBy, takeBatch } from '../../../columns/vector/select.js';
import { type Batch, type FixedVector, int32s, type Vector } from '../../../columns/vector/vector.js';
import type { FileTask } from '../../../engine/read/file-task.js';
import { readTasks } from '../../../engine/read/read-tasks.js';
import { POS } from '../../../spec/metadata-columns.js';
import { Schema } from '../../../spec/schema.js';
import { headOf } from '../../../spec/table-metadata.js';
import type { NestedField } from '../../../spec/types.js';
import { VERSION_FIELDS } from '../../history/added-columns.js';
import { addedFieldsOf, savedFields, VERSIONS_OF } from '../../history/saved-versions.js';
import type { TableEdit } from '../commit/table-edit.js';
import { InexactWidening } from '../rows/widen.js';
import type { Host } from './host.js';
import type { Hit, Keys } from './key-index.js';
import { readHits } from './read-hits.js';
import { followFields } from './side-schema.js';

const SHIFT = VERSION_FIELDS.length;
const TIME = { kind: 'timestamptz' } as const;
const BOOLEAN = { kind: 'boolean' } as const;
const LONG = { kind: 'long' } as const;

export interface Version {
  readonly row: RowRef;
  /** In microseconds. `null` is since ever, or until now. */
  readonly from: bigint | null;
  to: bigint | null;
  /** The commit that brought it, unless that is this one. */
  readonly snapshotId?: bigint;
}

export interface StoredVersion extends Version {
  readonly row: number;
  readonly hit: Hit;
}

export class VersionsTable {
  readonly edit: TableEdit;
  readonly #host: Host;
  readonly #key: readonly NestedField[];

  private constructor(host: Host, edit: TableEdit, key: readonly NestedField[]) {
    this.edit = edit;
    this.#host = host;
    this.#key = key.map(({ id }) => edit.schema.findField(id + SHIFT) as NestedField);
  }

  /** `startsOf` times the rows that the table had before it had a history. */
  static async open(
    host: Host,
    key: readonly NestedField[],
    startsOf: (rows: Batch) => Vector,
  ): Promise<VersionsTable> {
    const { main } = host;
    const own = main.schema.fields;
    const fields = [...own, ...VERSION_FIELDS.map((field) => ({ ...field, name: freeName(field.name, own) }))];
    const identity = JSON.stringify({
      table: main.draft.metadata.tableUuid,
      key: key.map(({ id }) => id).sort((a, b) => a - b),
      by: 'stream',
    });
    const schema = new Schema(addedFieldsOf(fields));
    const edit = await host.companion('versions', { schema, identity, properties: { [VERSIONS_OF]: identity } });
    try {
      await followFields(
        edit,
        savedFields(fields),
        new Map([...host.widened].map(([from, to]) => [from + SHIFT, to + SHIFT])),
      );
    } catch (error) {
      throw error instanceof InexactWidening ? new InexactWidening(error.fieldId - SHIFT) : error;
    }
    const versions = new VersionsTable(host, edit, key);
    if ((headOf(edit.draft.metadata)?.summary['total-records'] ?? '0') === '0') await versions.openAll(startsOf);
    return versions;
  }

  /** Starts a version for each row of the table. */
  async openAll(startsOf: (rows: Batch) => Vector): Promise<void> {
    const { main } = this.#host;
    const rows = readTasks(main.draft.state, await main.tasks(), { schema: main.schema, fields: main.schema.fields });
    const versions = map(rows, ({ batch }) => {
      const { length, columns } = batch;
      const added = [
        startsOf(batch),
        nullVector(TIME, length),
        constantVector(BOOLEAN, true, length),
        constantVector(LONG, main.snapshotId, length),
      ];
      return { length, columns: [...columns, ...added] };
    });
    await this.edit.write(versions);
  }

  /** Reads them into the pool. */
  async find(
    which: 'current' | 'all',
    keys: Keys,
    wanted: ArrayLike<number>,
    pool: RowPool,
    mostBytes: number,
  ): Promise<StoredVersion[]> {
    const only = which === 'current' ? this.edit.schema.findField(3) : undefined;
    const hits = await this.#host.indexes.find(
      this.edit,
      { name: `${which} versions`, key: this.#key, only },
      keys,
      wanted,
    );
    const { length, columns } = await readHits(this.edit, hits, { mostBytes });
    const first = pool.add({ length, columns: columns.slice(0, -SHIFT) });
    const [from, to, , snapshotId] = columns.slice(-SHIFT);
    return hits.map((hit, index) => ({
      hit,
      row: first + index,
      from: datumAt(from, TIME, index) as bigint | null,
      to: datumAt(to, TIME, index) as bigint | null,
      snapshotId: datumAt(snapshotId, LONG, index) as bigint,
    }));
  }

  async write(pool: RowPool, versions: readonly Version[]): Promise<void> {
    if (versions.length === 0) return;
    const { length, columns } = pool.gather(versions.map((version) => version.row));
    const added = [
      vectorOfDatums(
        TIME,
        versions.map((version) => version.from),
      ),
      vectorOfDatums(
        TIME,
        versions.map((version) => version.to),
      ),
      vectorOfDatums(
        BOOLEAN,
        versions.map((version) => version.to === null),
      ),
      vectorOfDatums(
        LONG,
        versions.map((version) => version.snapshotId ?? this.#host.main.snapshotId),
      ),
    ];
    await this.edit.write([{ length, columns: [...columns, ...added] }]);
  }

  /** Ends the current versions in these files, but for those that `stays` picks. */
  async endAll(
    tasks: readonly FileTask[],
    at: bigint,
    stays: (task: FileTask, position: number) => boolean,
  ): Promise<void> {
    const { edit } = this;
    const { schema } = edit;
    const isCurrent = { op: 'eq', fieldId: 3, type: BOOLEAN, values: [true] } as const;
    const current = tasks.map((task) => ({ ...task, residual: isCurrent, whole: task }));
    const options = {
      schema,
      fields: [...schema.fields, POS],
      skipPositions: (task: FileTask) => edit.deletedFrom(task),
    };
    const ended = map(readTasks(edit.draft.state, current, options), ({ task, batch }) => {
      const words = int32s(batch.columns[schema.fields.length] as FixedVector);
      const rows = indicesBy(batch.length, (row) => row).filter((row) => !stays(task, longAt(words, row)));
      for (const row of rows) edit.delete(task.whole, longAt(words, row));
      const { length, columns } = takeBatch({ length: batch.length, columns: batch.columns.slice(0, -1) }, rows);
      const from = columns[columns.length - SHIFT];
      const ends = Array.from({ length }, (_, row) => latest(datumAt(from, TIME, row) as bigint | null, at));
      return {
        length,
        columns: columns.toSpliced(-3, 2, vectorOfDatums(TIME, ends), constantVector(BOOLEAN, false, length)),
      };
    });
    await edit.write(ended);
  }
}

export function latest(since: bigint | null, time: bigint): bigint {
  return since !== null && since > time ? since : time;
}

function freeName(name: string, taken: readonly NestedField[]): string {
  return taken.some((field) => field.name.toLowerCase() === name) ? freeName(`_${name}`, taken) : name;
}

async function* map<From, To>(items: AsyncIterable<From>, convert: (item: From) => To): AsyncGenerator<To> {
  for await (const item of items) yield convert(item);
}
