import { pyicebergTable } from '../../support/inputs.js';
import { lineitemFile } from '../../support/lineitem.js';
import upsert from '../core/upsert.js';

export default {
  ...upsert,
  title: "Upsert 10k rows into 2M of TPC-H's lineitem",
  prepare: async ({ size }) => ({
    ...(await pyicebergTable(await lineitemFile(size))),
    changes: await lineitemFile(size, 'corrections', size(10_000)),
    expected: await lineitemFile(size, 'after_corrections', size(10_000)),
  }),
};
