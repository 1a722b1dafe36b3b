// Row groups to data files: encoded in parallel, written in order, and rolled over at the target size.
import { MEMORY } from '#platform';
import { release } from '#platform/release';
import { dispose } from '../../columns/vector/disposable.js';
import { type Batch, byteSize } from '../../columns/vector/vector.js';
import { type EncodedRowGroup, ParquetEncoder, ParquetWriter } from '../../formats/parquet/writer.js';
import type { PartitionSpec, PartitionTuple } from '../../spec/partition-spec.js';
import type { AnySchema } from '../../spec/schema.js';
import type { MetricsMode } from '../../spec/table-properties.js';
import type { OutputFile } from '../../storage/file-io.js';
import { handledLater } from '../../support/concurrency.js';
import type { DataFile, TableState } from '../metadata/model.js';
import type { Copies } from './copied-rows.js';
import { fileNamer } from './file-locations.js';
import { syncLate } from './late-sync.js';
import { metricsOf } from './metrics.js';
import { encodeOptionsOf, metricsModes } from './settings.js';

/** How much has been written so far. */
export interface WriteProgress {
  readonly rows: number;
  readonly bytes: number;
  readonly files: number;
}

export interface SinkOptions {
  readonly schema: AnySchema;
  readonly spec: PartitionSpec;
  readonly sortOrderId: number | undefined;
  readonly targetFileSize: number;
  /** The files go straight into a commit, so an only one need not be synced yet. */
  readonly syncsLate?: boolean;
  readonly onProgress?: (progress: WriteProgress) => void;
}

/** The files of one partition, of which at most the last is open. */
export interface Lane {
  readonly partition: PartitionTuple;
  /** Its writes so far, each after the one before. */
  tail: Promise<void>;
  open?: { location: string; output: OutputFile; writer: ParquetWriter };
}

const STEPS_IN_FLIGHT = 32;
/** So many row groups keep the workers busy without being cut small. */
const FEW_GROUPS = 4;

export class FileSink {
  readonly files: DataFile[] = [];
  readonly #table: TableState;
  readonly #options: SinkOptions;
  readonly encoder: ParquetEncoder;
  readonly #nameFile: ReturnType<typeof fileNamer>;
  readonly #modeOf: (fieldId: number) => MetricsMode;
  readonly #openLanes = new Set<Lane>();
  readonly #steps: { done: Promise<unknown>; bytes: number }[] = [];
  /** The bytes of the row groups that are not yet encoded. */
  readonly #encodings = new Map<Promise<unknown>, number>();
  readonly #locations: string[] = [];
  #progress: WriteProgress = { rows: 0, bytes: 0, files: 0 };

  constructor(table: TableState, options: SinkOptions) {
    this.#table = table;
    this.#options = options;
    this.encoder = new ParquetEncoder(options.schema.fields, encodeOptionsOf(table.metadata));
    this.#nameFile = fileNamer(table.metadata);
    this.#modeOf = metricsModes(table.metadata);
  }

  /**
   * Starts a row group on its way. It resolves once there is room for more, not once it is written. No later row group
   * needs the `spent` batches.
   */
  async addRowGroup(lane: Lane, batches: readonly Batch[], spent: readonly Batch[], copies?: Copies): Promise<void> {
    // Copies are asked for only in their turn: waiting in memory, they would set off the garbage collector.
    const stored = copies && { ids: copies.ids, chunks: handledLater(lane.tail.then(copies.chunks)) };
    const bytes = batches.reduce((sum, batch) => sum + byteSize(batch), copies?.bytes ?? 0);
    const encodings = this.#encodings;
    const encoding = this.encoder.encode(batches, stored, encodings.size >= FEW_GROUPS);
    const ended: Promise<unknown> = Promise.allSettled([encoding]).then(() => encodings.delete(ended));
    encodings.set(ended, bytes);
    await this.#enqueue(lane, bytes, async () => {
      const group = await encoding;
      dispose(spent);
      await this.#append(lane, group);
    });
    // The rest of the budget is for a slow store.
    const isFull = () => [...encodings.values()].reduce((sum, each) => sum + each) > MEMORY.writesInFlight / 3;
    while (encodings.size > FEW_GROUPS && isFull()) await Promise.race(encodings.keys());
  }

  /** Resolves once it is written. */
  async addEncoded(lane: Lane, group: EncodedRowGroup): Promise<void> {
    await this.#enqueue(lane, 0, () => this.#append(lane, group));
    await this.drain();
  }

  endLane(lane: Lane): Promise<void> {
    return this.#enqueue(lane, 0, () => this.#closeFile(lane));
  }

  async drain(): Promise<void> {
    while (this.#steps.length > 0) await this.#steps.shift()?.done;
  }

  /** Removes every file that was begun. Never throws. */
  async abort(): Promise<void> {
    await Promise.allSettled(this.#steps.splice(0).map((step) => step.done));
    await Promise.all([...this.#openLanes].map((lane) => lane.open?.output.abort()));
    this.#openLanes.clear();
    await this.#table.io.delete(this.#locations.splice(0)).catch(() => {});
  }

  async #enqueue(lane: Lane, bytes: number, step: () => Promise<void>): Promise<void> {
    lane.tail = handledLater(lane.tail.then(step));
    const steps = this.#steps;
    steps.push({ done: lane.tail, bytes });
    const isFull = () =>
      steps.length > STEPS_IN_FLIGHT || steps.reduce((sum, each) => sum + each.bytes, 0) > MEMORY.writesInFlight;
    while (steps.length > 1 && isFull()) await steps.shift()?.done;
  }

  async #append(lane: Lane, group: EncodedRowGroup): Promise<void> {
    const before = lane.open?.writer.size ?? 0;
    if (!lane.open) {
      const location = this.#nameFile(this.#options.spec, lane.partition, '.parquet');
      this.#locations.push(location);
      const output = await this.#table.io.create(location);
      lane.open = { location, output, writer: new ParquetWriter(this.encoder, output) };
      this.#openLanes.add(lane);
    }
    const { writer, output } = lane.open;
    await writer.append(group);
    if (output.keepsNoParts && writer.isFlushed) release(group.chunks.map(({ bytes }) => bytes));
    this.#report({ rows: group.rows, bytes: writer.size - before, files: 0 });
    if (writer.size >= this.#options.targetFileSize) await this.#closeFile(lane);
  }

  async #closeFile(lane: Lane): Promise<void> {
    if (!lane.open) return;
    const { location, output, writer } = lane.open;
    const { schema, spec, sortOrderId, syncsLate } = this.#options;
    const before = writer.size;
    const written = await writer.finish();
    const file: DataFile = {
      content: 'data',
      filePath: location,
      fileFormat: 'PARQUET',
      specId: spec.specId,
      partition: lane.partition,
      recordCount: written.rows,
      fileSizeInBytes: written.size,
      ...metricsOf(written.summaries, schema, this.#modeOf),
      splitOffsets: written.rowGroupOffsets,
      sortOrderId,
    };
    if (syncsLate && output.isReadableUnclosed && this.#locations.length === 1) syncLate(file, output);
    else await output.close();
    lane.open = undefined;
    this.#openLanes.delete(lane);
    this.files.push(file);
    this.#report({ rows: 0, bytes: written.size - before, files: 1 });
  }

  #report(more: WriteProgress): void {
    const { rows, bytes, files } = this.#progress;
    this.#progress = { rows: rows + more.rows, bytes: bytes + more.bytes, files: files + more.files };
    this.#options.onProgress?.(this.#progress);
  }
}
