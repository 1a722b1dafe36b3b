import { arrowFile, pyicebergTable } from '../../support/inputs.js';
import { scanToArrow } from '../../support/scan-to-arrow.js';

export default {
  title: 'Scan 2M rows compressed with snappy, to Arrow',
  target: 1.1,
  prepare: async ({ size }) =>
    pyicebergTable(await arrowFile('orders', size(2_000_000)), { 'write.parquet.compression-codec': 'snappy' }),
  ...scanToArrow,
};
