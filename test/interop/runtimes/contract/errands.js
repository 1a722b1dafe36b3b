// Work whose result the tests check from outside the runtime.
import { openTable, stringifyRow } from 'icecore';
import { createItems, items } from './items.js';

export const ERRANDS = {
  /** Gives the rows as JSON Lines. */
  async scan({ location, relocate, options }) {
    const table = await openTable(location, { relocate });
    return (await table.scan({ ...options, timestamps: 'string' }).toArray()).map((row) => stringifyRow(row));
  },

  /** Leaves the items from 2 to 1,000, in files of each codec that the web writes, with a file of position deletes. */
  async write({ catalog, space }) {
    const properties = { 'write.delete.mode': 'merge-on-read' };
    const table = await createItems(catalog, `${space}.t`, { partitionBy: ['name'], properties });
    await table.append(items(0, 400));
    await table.setProperties({ 'write.parquet.compression-codec': 'snappy' });
    await table.append(items(400, 800));
    await table.setProperties({ 'write.parquet.compression-codec': 'gzip' });
    await table.upsert(items(700, 1000), { key: 'id' });
    await table.delete('id < 2');
  },
};
