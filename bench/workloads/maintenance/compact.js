import { building, checkCompacted, compacting, smallFiles } from '../../support/compaction.js';
import { loadTable } from '../../support/tables.js';

/** One Spark serves all repeats, so that it is timed warm. It ends with its side's process. */
let spark;

export default {
  title: 'Compact 1,000 files of 10M rows in all',
  baseline: 'spark',
  target: 1,
  maxMegabytes: 512,
  repeats: 3,
  prepare: async ({ size }) => ({ all: await smallFiles(size(1000)) }),
  sides: {
    icecore: compacting('all'),
    spark: {
      build: building('all'),
      async repeat({ input, folder, time, note }) {
        spark ??= new (await import('../../../test/interop/support/spark.js')).OwnSpark({ tinyQueries: false });
        await spark.attach('bench', { uri: `sqlite:///${folder}/catalog.db`, warehouse: `file://${folder}` });
        const [result] = await time(() => spark.sql("CALL bench.system.rewrite_data_files('bench.bench.orders')"));
        note('rewrite_data_files in a warm JVM with a 2 GB heap, which the memory figure leaves out');
        const { metadataLocation: metadata } = await loadTable(folder);
        return { metadata, filesRewritten: result.rewritten_data_files_count, ...input.all };
      },
    },
  },
  check: checkCompacted,
};
