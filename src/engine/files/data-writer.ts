// Batches to the data files of their partitions, sorted if the table says so, in bounded memory.
import { MEMORY } from '#platform';
import { release } from '#platform/release';
import { joinKeys } from '../../columns/compute/keys.js';
import { scatter } from '../../columns/compute/scatter.js';
import { disposableSlice, dispose, joined, owned } from '../../columns/vector/disposable.js';
import { sliceBatch, splitBatch } from '../../columns/vector/select.js';
import { type Batch, type BytesVector, byteSize, bytesVector } from '../../columns/vector/vector.js';
import { Schema } from '../../spec/schema.js';
import { currentSchema, defaultSortOrder, defaultSpec } from '../../spec/table-metadata.js';
import { integerProperty } from '../../spec/table-properties.js';
import type { NestedField } from '../../spec/types.js';
import { viewOf } from '../../support/bytes.js';
import { pacer } from '../../support/concurrency.js';
import { throwIfAborted } from '../../support/errors.js';
import type { DataFile, TableState } from '../metadata/model.js';
import type { CopiedBatch, Copies } from './copied-rows.js';
import type { ExternalSorter } from './external-sort.js';
import { FileSink, type Lane, type WriteProgress } from './file-sink.js';
import { Partitioner, sortKeysOf } from './partitioner.js';
import { rowGroupLimits } from './settings.js';

export interface DataWriterOptions {
  /** The columns of the batches: the current schema's, and perhaps the lineage columns after them. */
  readonly fields?: readonly NestedField[];
  /** Sorts by these keys instead of the table's sort order. */
  readonly sortKeys?: (batch: Batch) => BytesVector;
  readonly targetFileSize?: number;
  readonly syncsLate?: boolean;
  readonly signal?: AbortSignal;
  readonly onProgress?: (progress: WriteProgress) => void;
}

/** Rows of the first partitions met go straight to open files. Those of any more are sorted first, and spill to disk. */
const OPEN_PARTITIONS = 100;
/** Small batches are joined before they are split up by partition. */
const SPLIT_AT = { rows: 2 ** 17, bytes: MEMORY.partitionBatch };

interface BufferedLane extends Lane {
  batches: Batch[];
  /** The batches as they were given, of which `batches` holds the last rows. */
  spent: Batch[];
  rows: number;
  bytes: number;
}

/** Writes all the batches, and frees those that are `disposable`. On any failure it leaves no file behind. */
export async function writeDataFiles(
  table: TableState,
  batches: AsyncIterable<Batch> | Iterable<Batch>,
  options: DataWriterOptions = {},
): Promise<DataFile[]> {
  const writer = new DataWriter(table, options);
  try {
    for await (const batch of batches) await writer.write(batch);
    return await writer.finish();
  } catch (error) {
    await writer.abort();
    throw error;
  }
}

class DataWriter {
  readonly #sink: FileSink;
  readonly #table: TableState;
  readonly #partitioner: Partitioner;
  readonly #sortKeys: ((batch: Batch) => BytesVector) | undefined;
  readonly #isSplit: boolean;
  readonly #limits: { rows: number; bytes: number };
  readonly #signal: AbortSignal | undefined;
  readonly #lanes = new Map<number, BufferedLane>();
  #unsplit = { batches: [] as Batch[], rows: 0, bytes: 0 };
  readonly #pace = pacer();
  #bufferedBytes = 0;
  #sorter: ExternalSorter | undefined;

  constructor(table: TableState, { fields, sortKeys, signal, onProgress, ...options }: DataWriterOptions) {
    const { metadata } = table;
    const schema = fields ? new Schema(fields) : currentSchema(metadata);
    const [spec, order] = [defaultSpec(metadata), defaultSortOrder(metadata)];
    const isSorted =
      !sortKeys && order.fields.length > 0 && order.fields.every((field) => field.transform.kind !== 'unknown');
    const targetFileSize =
      options.targetFileSize ?? integerProperty(metadata.properties, 'write.target-file-size-bytes');
    this.#limits = rowGroupLimits(metadata, targetFileSize);
    this.#sink = new FileSink(table, {
      schema,
      spec,
      sortOrderId: isSorted ? order.orderId : undefined,
      targetFileSize,
      syncsLate: options.syncsLate,
      onProgress,
    });
    this.#table = table;
    this.#partitioner = new Partitioner(spec, schema);
    this.#sortKeys = isSorted ? (batch) => sortKeysOf(order, batch, schema) : sortKeys;
    this.#isSplit = spec.fields.length > 0 || this.#sortKeys !== undefined;
    this.#signal = signal;
  }

  async write(batch: CopiedBatch): Promise<void> {
    throwIfAborted(this.#signal);
    if (batch.length === 0) return;
    if (batch.copies) return this.#copy(batch, batch.copies);
    if (!this.#isSplit) return this.#buffer(0, owned(batch));
    // Dealing rows out copies them, so a borrowed batch that is large enough needs no copy before.
    if (batch.isBorrowed && batch.length >= SPLIT_AT.rows / 4) {
      await this.#split();
      if (await this.#deal(batch)) dispose([batch]);
      return;
    }
    const unsplit = this.#unsplit;
    unsplit.batches.push(owned(batch));
    unsplit.rows += batch.length;
    unsplit.bytes += byteSize(batch);
    if (unsplit.rows >= SPLIT_AT.rows || unsplit.bytes >= SPLIT_AT.bytes) await this.#split();
  }

  async finish(): Promise<DataFile[]> {
    await this.#split();
    await this.#endLanes();
    for await (const { keys, batch } of this.#sorter?.sorted() ?? []) {
      throwIfAborted(this.#signal);
      const view = viewOf(keys.data);
      const partitionAt = (row: number) => view.getInt32(keys.offsets[row]);
      for (let start = 0, end = 0; start < batch.length; start = end) {
        const id = partitionAt(start);
        while (end < batch.length && partitionAt(end) === id) end++;
        if (!this.#lanes.has(id)) await this.#endLanes();
        await this.#buffer(id, sliceBatch(batch, start, end));
      }
    }
    await this.#endLanes();
    await this.#sink.drain();
    await this.#sorter?.close();
    throwIfAborted(this.#signal);
    return this.#sink.files;
  }

  async abort(): Promise<void> {
    await this.#sorter?.close();
    await this.#sink.abort();
  }

  async #copy(batch: Batch, copies: Copies): Promise<void> {
    await this.#split();
    const ids = this.#isSplit ? await this.#partitioner.assignFor(this.#table, batch) : Int32Array.of(0);
    if (this.#sortKeys || ids[0] >= OPEN_PARTITIONS || ids.some((id) => id !== ids[0]))
      return this.write(await copies.decoded());
    const lane = this.#laneOf(ids[0]);
    // The rows that wait go first, however few: joined with later ones, they would have wide bounds.
    await this.#flush(lane);
    return this.#sink.addRowGroup(lane, [batch], [batch], copies);
  }

  async #split(): Promise<void> {
    const { batches } = this.#unsplit;
    if (batches.length === 0) return;
    this.#unsplit = { batches: [], rows: 0, bytes: 0 };
    const all = joined(batches);
    let isSpent = true;
    for (const batch of splitBatch(all, SPLIT_AT.rows * 2)) {
      if (!(await this.#deal(batch))) isSpent = false;
      await this.#pace();
    }
    if (isSpent) dispose([all]);
  }

  /** Returns whether only copies of the rows were kept. */
  async #deal(batch: Batch): Promise<boolean> {
    const ids = await this.#partitioner.assignFor(this.#table, batch);
    if (this.#sortKeys) {
      await this.#sortLater(owned(batch), joinKeys([idKeys(ids), this.#sortKeys(batch)]));
      return false;
    }
    const known = this.#partitioner.partitions.length;
    const direct = Math.min(known, OPEN_PARTITIONS);
    const parts = scatter(batch, known > direct ? ids.map((id) => Math.min(id, direct)) : ids, direct + 1);
    for (const [id, part] of parts.entries()) {
      if (part.length === 0) continue;
      if (id < direct) await this.#buffer(id, owned(part));
      else await this.#sortLater(owned(part), idKeys(ids.filter((each) => each >= direct)));
    }
    release([ids]);
    return !parts.includes(batch);
  }

  async #sortLater(batch: Batch, keys: BytesVector): Promise<void> {
    this.#sorter ??= new (await import('./external-sort.js')).ExternalSorter();
    await this.#sorter.add(batch, keys);
  }

  #laneOf(id: number): BufferedLane {
    const partition = this.#partitioner.partitions[id];
    const lane = this.#lanes.get(id) ?? {
      partition,
      tail: Promise.resolve(),
      batches: [],
      spent: [],
      rows: 0,
      bytes: 0,
    };
    this.#lanes.set(id, lane);
    return lane;
  }

  async #buffer(id: number, batch: Batch): Promise<void> {
    const lane = this.#laneOf(id);
    const bytesPerRow = Math.max(byteSize(batch) / batch.length, 0.1);
    for (let start = 0; start < batch.length; ) {
      const room = Math.min(this.#limits.rows - lane.rows, Math.ceil((this.#limits.bytes - lane.bytes) / bytesPerRow));
      const end = Math.min(batch.length, start + room);
      const part = end - start === batch.length ? batch : disposableSlice(batch, start, end);
      const bytes = Math.ceil(part.length * bytesPerRow);
      lane.batches.push(part);
      lane.rows += part.length;
      lane.bytes += bytes;
      this.#bufferedBytes += bytes;
      start += part.length;
      if (start === batch.length && part !== batch) lane.spent.push(batch);
      if (lane.rows >= this.#limits.rows || lane.bytes >= this.#limits.bytes) await this.#flush(lane);
    }
    while (this.#bufferedBytes > Math.max(MEMORY.writeBuffers, this.#limits.bytes)) {
      await this.#flush([...this.#lanes.values()].reduce((a, b) => (b.bytes > a.bytes ? b : a)));
    }
  }

  async #flush(lane: BufferedLane): Promise<void> {
    const { batches, spent, bytes } = lane;
    if (batches.length === 0) return;
    Object.assign(lane, { batches: [], spent: [], rows: 0, bytes: 0 });
    this.#bufferedBytes -= bytes;
    await this.#sink.addRowGroup(lane, batches, [...batches, ...spent]);
  }

  async #endLanes(): Promise<void> {
    for (const lane of this.#lanes.values()) {
      await this.#flush(lane);
      await this.#sink.endLane(lane);
    }
    this.#lanes.clear();
  }
}

/** Partition numbers as keys of four big-endian bytes. */
function idKeys(ids: Int32Array): BytesVector {
  const [offsets, data] = [new Int32Array(ids.length + 1), new Uint8Array(ids.length * 4)];
  const view = viewOf(data);
  for (let i = 0; i < ids.length; i++) {
    view.setInt32(i * 4, ids[i]);
    offsets[i + 1] = i * 4 + 4;
  }
  return bytesVector(offsets, data);
}
