import { arrowFile, pyicebergTable } from '../../support/inputs.js';
import { scanToArrow } from '../../support/scan-to-arrow.js';

export default {
  title: 'Scan 100k rows of 200 columns, to Arrow',
  target: 1.1,
  prepare: async ({ size }) => pyicebergTable(await arrowFile('wide', size(100_000))),
  ...scanToArrow,
};
