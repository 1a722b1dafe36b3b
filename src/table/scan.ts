import { formatExpression } from '../expressions/format.js';
import type { DataFile } from '../manifests/model.js';
import { countRows } from '../scan/count.js';
import type { ScanExplanation } from '../scan/explain.js';
import { type ScanRequest, scanBatches } from '../scan/scan-request.js';
import type { Snapshot } from '../spec/snapshot.js';
import { type JoinAsOfOptions, type Joined, joinAsOf } from './join-as-of.js';
import { RowReader, sourceOf } from './row-reader.js';
import type { Table } from './table.js';
import type { Versions } from './versions.js';

/** A data file that a scan would read. */
export interface FileScanTask {
  readonly file: DataFile;
  readonly deleteFiles: readonly DataFile[];
  /** The part of the filter that the file's rows must still pass, as text. */
  readonly residual: string;
}

const requests = new WeakMap<object, ScanRequest>();

function requestOf(scan: Scan<unknown>): ScanRequest {
  return requests.get(scan) as ScanRequest;
}

/**
 * A read of one snapshot, which it pins when it is made. It is no promise, and can be read more than once.
 *
 * @example
 * const rows = await table.scan({ rowFilter: { product_id: 'P002' } }).toArray();
 * for await (const row of table.scan({ asOf: '2026-08-03T12:00:00Z' })) console.log(row);
 */
export class Scan<Row> extends RowReader<Row> {
  constructor(request: ScanRequest) {
    super({
      fields: request.fields,
      timestamps: request.timestamps,
      signal: request.signal,
      batches: (isForRows) => scanBatches(request, isForRows),
      announce: () => request.announce(),
    });
    requests.set(this, request);
  }

  /** `undefined` for a table that has none yet. */
  snapshot(): Snapshot | undefined {
    return requestOf(this).snapshot;
  }

  /** Reads no data where the manifests give the exact answer. */
  async count(): Promise<number> {
    const { table, schema, signal, limit, plan, announce } = requestOf(this);
    announce({ fields: [] });
    return Math.min(limit, await countRows(table, await plan(), { schema, signal }));
  }

  async planFiles(): Promise<FileScanTask[]> {
    const { schema, plan, announce } = requestOf(this);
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
  joinAsOf<Dimension, Input>(
    dimension: Table<Dimension, Input> | Versions<unknown, Dimension>,
    options: JoinAsOfOptions<NoInfer<Dimension>>,
  ): RowReader<Joined<Row, Dimension>> {
    const request = requestOf(this);
    return new RowReader({ ...sourceOf(joinAsOf(request, dimension, options)), announce: () => request.announce() });
  }

  /** The manifests, files, row groups and bytes that the scan keeps and skips. */
  async explain(): Promise<ScanExplanation> {
    const request = requestOf(this);
    return (await import('../scan/explain.js')).explainScan(request.table, request.snapshot, request.filter, request);
  }
}
