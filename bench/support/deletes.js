import assert from 'node:assert/strict';
import { arrowFile } from './inputs.js';
import { loadTable, newTable, readArrow } from './tables.js';

const orderId = (number) => `ORD-${String(number).padStart(9, '0')}`;

/** A scan of 2M rows of which `remove(table, orderIds, folder)` deleted every hundredth, against the same scan without deletes. */
export function scanWithDeletes(kind, formatVersion, remove) {
  const side = (hasDeletes) => ({
    async build({ input, folder }) {
      const data = await readArrow(input.source);
      const properties = { 'write.delete.mode': 'merge-on-read' };
      const table = await newTable(folder, data.schema, { formatVersion, properties });
      await table.append(data);
      if (hasDeletes)
        await remove(
          table,
          Array.from({ length: input.rows / 100 }, (_, i) => orderId(i * 100 + 7)),
          folder,
        );
    },
    async repeat({ folder, time }) {
      const table = await loadTable(folder);
      const rows = await time(() => table.scan().toArrow());
      const [{ deleteFiles }] = await table.scan().planFiles();
      return {
        count: rows.numRows,
        eighth: rows.getChild('order_id').get(7),
        hasDeletes,
        deleteFiles: deleteFiles.length,
      };
    },
  });
  return {
    title: `Scan 2M rows with 1% deleted by ${kind}`,
    baseline: 'plain',
    atMost: 2,
    repeats: 9,
    prepare: async ({ size }) => ({ source: await arrowFile('orders', size(2_000_000)), rows: size(2_000_000) }),
    sides: { icecore: side(true), plain: side(false) },
    check({ count, eighth, hasDeletes, deleteFiles }, { rows }) {
      assert.deepEqual([count, eighth, deleteFiles], hasDeletes ? [rows * 0.99, orderId(8), 1] : [rows, orderId(7), 0]);
    },
  };
}
