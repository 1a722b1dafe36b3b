import { arrowFile, pyicebergTable } from '../../support/inputs.js';
import { scanToArrow } from '../../support/scan-to-arrow.js';

export default {
  title: 'Scan 2M rows of decimals, to Arrow',
  target: 1.1,
  prepare: async ({ size }) => pyicebergTable(await arrowFile('decimals', size(2_000_000))),
  ...scanToArrow,
};
