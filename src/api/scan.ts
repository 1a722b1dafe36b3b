import { formatExpression } from '../engine/expressions/format.js';
import type { DataFile } from '../engine/metadata/model.js';
import { countRows } from '../engine/read/count.js';
import type { ScanExplanation } from '../engine/read/explain.js';
import { type ScanRequest, scanBatches } from '../engine/read/scan-request.js';
import type { Snapshot } from '../spec/snapshot.js';
import { type HasVersions, type JoinAsOfOptions, type Joined, joinAsOf } from './join-as-of.js';
import { RowReader } from './row-reader.js';

/** A data file that a scan would read. */
export interface FileScanTask {
  readonly file: DataFile;
  readonly deleteFiles: readonly DataFile[];
  /** The part of the filter that the file's rows must still pass, as text. */
  readonly residual: string;
}

/**
 * A read of one snapshot, which it pins when it is made. It is no promise, and can be read more than once.
 *
 * @example
 * const rows = await table.scan({ rowFilter: { product_id: 'P002' } }).toArray();
 * for await (const row of table.scan({ asOf: '2026-08-03T12:00:00Z' })) console.log(row);
 */
export class Scan<Row> extends RowReader<Row> {
  readonly #request: ScanRequest;

  constructor(request: ScanRequest) {
    super({
      fields: request.fields,
      timestamps: request.timestamps,
      signal: request.signal,
      batches: (use) => scanBatches(request, use),
      announce: () => request.announce(),
    });
    this.#request = request;
  }

  /** `undefined` for a table that has none yet. */
  snapshot(): Snapshot | undefined {
    return this.#request.snapshot;
  }

  /** Reads no data where the manifests give the exact answer. */
  async count(): Promise<number> {
    const { table, schema, signal, limit, plan, announce } = this.#request;
    announce({ fields: [] });
    return Math.min(limit, await countRows(table, await plan(), { schema, signal }));
  }

  async planFiles(): Promise<FileScanTask[]> {
    const { schema, plan, announce } = this.#request;
    announce();
    const texts = new Map<object, string>();
    return (await plan()).map(({ file, deletes, residual }) => {
      if (!texts.has(residual)) texts.set(residual, formatExpression(residual, schema));
      return { file, deleteFiles: deletes.map((entry) => entry.file), residual: texts.get(residual) as string };
    });
  }

  /**
   * Each row with the row of `dimension` that was in force at the row's own time. The dimension is a table, a table of
   * saved versions, or the result of `versions()`.
   *
   * @example
   * const sales = await orders.scan().joinAsOf(products, { on: 'product_id', at: 'order_ts' }).toArray();
   */
  joinAsOf<Dimension>(
    dimension: HasVersions<Dimension>,
    options: JoinAsOfOptions<NoInfer<Dimension>>,
  ): RowReader<Joined<Row, Dimension>> {
    return joinAsOf(this.#request, dimension, options);
  }

  /** The manifests, files, row groups and bytes that the scan keeps and skips. */
  async explain(): Promise<ScanExplanation> {
    const request = this.#request;
    return (await import('../engine/read/explain.js')).explainScan(
      request.table,
      request.snapshot,
      request.filter,
      request,
    );
  }
}
