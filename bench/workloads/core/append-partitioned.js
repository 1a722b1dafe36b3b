import { appendArrow } from '../../support/append-arrow.js';

export default {
  title: 'Append 2M rows into 50 partitions',
  firstStep: 1.5,
  target: 3,
  ...appendArrow({ partitionBy: ['store_id'], partitions: 50 }),
};
