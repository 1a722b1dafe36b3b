// Generated inputs, kept in the cache folder until their generator or Python's packages change.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { cached } from '../../test/interop/support/install.js';
import { PYTHON } from '../../test/interop/support/python.js';
import { referee } from './referee.js';

const sourceOf = (module) => readFileSync(new URL(`../python/${module}.py`, import.meta.url), 'utf8');

/** What `make(folder)` gave (plain data) the first time that it was asked for with this name and recipe. */
export async function generated(name, recipe, make) {
  const folder = await cached(`bench-${name}`, [recipe, PYTHON], async (folder) => {
    mkdirSync(folder);
    writeFileSync(join(folder, 'input.json'), JSON.stringify(await make(folder)));
  });
  return JSON.parse(readFileSync(join(folder, 'input.json'), 'utf8'));
}

/** The path of an Arrow file holding `shape(*args)` of python/shapes.py. */
export function arrowFile(shape, ...args) {
  return generated(shape, [args, sourceOf('shapes')], (folder) =>
    referee.run('import shapes, side; side.save_arrow(folder, getattr(shapes, shape)(*args))', { folder, shape, args }),
  );
}

/** The Arrow file as a table that PyIceberg wrote: `{ source, metadata, files }`. Never write to it. */
export function pyicebergTable(source, properties = {}) {
  const code = `
    import side
    data = side.read_arrow(source)
    table = side.new_table(folder, data.schema, properties=properties)
    table.append(data)
    side.describe(table) | {"source": source}`;
  return generated('pyiceberg-table', [source, properties], (folder) =>
    referee.run(code, { folder, source, properties }),
  );
}

/** The same, written by Spark with its default settings. */
export function sparkTable(source) {
  return generated('spark-table', source, async (folder) => {
    const { files } = await pyicebergTable(source);
    const { OwnSpark } = await import('../../test/interop/support/spark.js');
    const spark = new OwnSpark({ tinyQueries: false });
    try {
      await spark.attach('bench', { uri: `sqlite:///${folder}/catalog.db`, warehouse: `file://${folder}` });
      await spark.sql('CREATE NAMESPACE bench.bench');
      await spark.run('spark.read.parquet(*files).writeTo("bench.bench.orders").create()', { files });
    } finally {
      await spark.close();
    }
    return referee.run('import side; side.describe(side.load_table(folder)) | {"source": source}', { folder, source });
  });
}

/** Metadata alone for a table of very many files: `{ metadata, manifests, filter, matches }`. */
export function manyFilesTable(manifests, filesEach) {
  const code = 'import many_files; many_files.fabricate(folder, manifests, files_each)';
  return generated('many-files', [manifests, filesEach, sourceOf('many_files'), sourceOf('shapes')], (folder) =>
    referee.run(code, { folder, manifests, files_each: filesEach }),
  );
}
