import { appendArrow } from '../../support/append-arrow.js';
import { lineitemFile } from '../../support/lineitem.js';

export default {
  title: "Append 2M rows of TPC-H's lineitem into 50 partitions",
  target: 3.5,
  ...appendArrow({ partitionBy: ['l_quantity'], partitions: 50, rows: lineitemFile }),
};
