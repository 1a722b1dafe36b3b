import { arrowFile, pyicebergTable } from '../../support/inputs.js';
import { scanToArrow } from '../../support/scan-to-arrow.js';

export default {
  title: 'Scan 500k rows of lists and structs, to Arrow',
  target: 1.1,
  prepare: async ({ size }) => pyicebergTable(await arrowFile('nested', size(500_000))),
  ...scanToArrow,
};
