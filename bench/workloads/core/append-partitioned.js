import { appendArrow } from '../../support/append-arrow.js';

export default {
  title: 'Append 2M rows into 50 partitions',
  target: 3.5,
  ...appendArrow({ partitionBy: ['store_id'], partitions: 50 }),
};
