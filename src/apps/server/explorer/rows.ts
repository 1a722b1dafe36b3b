import { Scan } from '../../../api/scan.js';
import type { Batch } from '../../../columns/vector/vector.js';
import type { TableState } from '../../../engine/metadata/model.js';
import { resolveScan, type ScanRequest, scanBatches } from '../../../engine/read/scan-request.js';
import { Schema } from '../../../spec/schema.js';
import { currentSchema } from '../../../spec/table-metadata.js';
import { cellsAt, columnOf, shortened } from './cells.js';
import { keyAt, keyOf } from './keys.js';
import { PAGE_SIZE, type Page, type Query } from './query.js';

function scanOf(table: TableState, query: Query): ScanRequest {
  const rowFilter = query.text('filter')?.trim();
  return resolveScan(table, { ...query.choice(), ...(rowFilter && { rowFilter }), signal: query.signal });
}

export async function rowsPage(table: TableState, query: Query) {
  const offset = query.count('offset') ?? 0;
  const request = { ...scanOf(table, query), limit: offset + PAGE_SIZE + 1 };
  const schema = new Schema(request.fields);
  const key = keyOf(currentSchema(table.metadata), query);
  const page = await readPage(scanBatches(request), offset, (batch, row) => ({
    cells: cellsAt(batch, schema.fields, row).map(shortened),
    key: keyAt(batch, schema, key, row),
  }));
  return { columns: schema.fields.map(columnOf), ...page };
}

/** Apart from the rows, as counting what a filter matches may take much longer than finding a page of it. */
export async function rowCount(table: TableState, query: Query) {
  return { total: await new Scan(scanOf(table, query)).count() };
}

/** Stops reading one row after the page. */
export async function readPage<Item>(
  batches: AsyncIterable<Batch>,
  offset: number,
  itemAt: (batch: Batch, row: number) => Item,
  size = PAGE_SIZE,
): Promise<Page<Item>> {
  const items: Item[] = [];
  let passed = 0;
  for await (const batch of batches) {
    for (let row = Math.max(0, offset - passed); row < batch.length; row++) {
      if (items.length === size) return { items, offset, size, hasMore: true };
      items.push(itemAt(batch, row));
    }
    passed += batch.length;
  }
  return { items, offset, size, hasMore: false, total: passed };
}
