import { pyicebergTable } from '../../support/inputs.js';
import { lineitemFile } from '../../support/lineitem.js';
import { scanToArrow } from '../../support/scan-to-arrow.js';

export default {
  title: "Scan 2M rows of TPC-H's lineitem, to Arrow",
  target: 1.1,
  prepare: async ({ size }) => pyicebergTable(await lineitemFile(size)),
  ...scanToArrow,
};
