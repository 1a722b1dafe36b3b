import { arrowFile, sparkTable } from '../../support/inputs.js';
import { scanToArrow } from '../../support/scan-to-arrow.js';

export default {
  title: 'Scan 2M rows that Spark wrote, to Arrow',
  target: 1.1,
  prepare: async ({ size }) => sparkTable(await arrowFile('orders', size(2_000_000))),
  ...scanToArrow,
};
