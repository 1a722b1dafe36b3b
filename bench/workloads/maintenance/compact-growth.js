import { checkCompacted, compacting, smallFiles } from '../../support/compaction.js';

export default {
  title: 'Compact 10M rows, against a tenth of them',
  baseline: 'tenth',
  atMost: 11,
  maxMegabytes: 512,
  repeats: 3,
  prepare: async ({ size }) => ({ all: await smallFiles(size(1000)), tenth: await smallFiles(size(100)) }),
  sides: { icecore: compacting('all'), tenth: compacting('tenth') },
  check: checkCompacted,
};
