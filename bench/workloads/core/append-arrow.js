import { appendArrow } from '../../support/append-arrow.js';

export default {
  title: 'Append 2M rows from Arrow',
  target: 1.3,
  ...appendArrow({ partitionBy: [], partitions: 1 }),
};
