import { arrowFile, pyicebergTable } from '../../support/inputs.js';
import { scanToArrow } from '../../support/scan-to-arrow.js';

export default {
  title: 'Scan 300k rows of long and non-ASCII strings, to Arrow',
  target: 1.1,
  prepare: async ({ size }) => pyicebergTable(await arrowFile('text', size(300_000))),
  ...scanToArrow,
};
