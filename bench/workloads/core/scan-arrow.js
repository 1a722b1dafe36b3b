import { arrowFile, pyicebergTable } from '../../support/inputs.js';
import { scanToArrow } from '../../support/scan-to-arrow.js';

export default {
  title: 'Scan 2M rows that PyIceberg wrote, to Arrow',
  target: 1.5,
  prepare: async ({ size }) => pyicebergTable(await arrowFile('orders', size(2_000_000))),
  ...scanToArrow,
};
