// Text that would be a path, SQL or code if it were ever taken for more than text.
import { join } from 'node:path';
import { loadCatalog, schema, t } from 'icecore';
import { sql } from 'icecore/sql';
import { expect, onTestFinished, test } from 'vitest';
import { filesIn, newCatalog, temporaryFolder } from '../support/warehouse.js';

// biome-ignore format: a list of samples
const TEXTS = [
  '..', '../../x', '/x', '..\\..\\x', '%2e%2e%2fx', 'file:x', 'a?b#c', "x'; DROP TABLE iceberg_tables; --", 'x" FROM y --',
  '"]; throw 1; //', '`+(()=>{throw 1})()+`', '\u2028', '<b>x</b>', '__proto__', 'constructor', '%', '*',
];

test('names of namespaces, tables and columns, and partition values, stay text inside the warehouse', async () => {
  const outer = temporaryFolder();
  const catalog = await loadCatalog('test', { warehouse: join(outer, 'a/b/c/warehouse') });
  onTestFinished(() => catalog.close());
  const seen = new Set();
  for (const text of TEXTS) {
    // The SQL catalog joins a namespace's levels with dots, so a level can hold none.
    const namespace = text.replaceAll('.', '_');
    await catalog.createNamespace([namespace]);
    const table = await catalog.createTable([namespace, text], {
      schema: schema({ [text]: t.string(), part: t.string() }),
      partitionBy: ['part'],
    });
    await table.append([{ [text]: text, part: text }]);
    const rows = await table.scan({ rowFilter: { part: text } }).toArray();
    expect(rows.map(Object.entries)).toEqual([
      [
        [text, text],
        ['part', text],
      ],
    ]);
    expect(await catalog.listTables([namespace])).toEqual([[namespace, text]]);

    const added = filesIn(outer).filter((file) => !seen.has(file) && !/\/catalog\.db(-journal)?$/.test(file));
    for (const file of added) {
      expect(file).toMatch(/^a\/b\/c\/warehouse\/[^/]+\/[^/]+\/(metadata|data\/part=[^/]*)\/[^/]+$/);
      seen.add(file);
    }
    expect(added).toHaveLength(5);
  }
});

test('column names, values and locations stay text in SQL', async () => {
  const { catalog, warehouse } = await newCatalog();
  const table = await catalog.createTable('db.t', {
    schema: schema(Object.fromEntries(TEXTS.map((text) => [text, t.string()]))),
    location: join(warehouse, "x'); SELECT 1; -- [a]*"),
  });
  await table.append([Object.fromEntries(TEXTS.map((text) => [text, text]))]);
  const rows = await (await sql('SELECT * FROM db.t', { catalog })).toArray();
  expect(rows.map(Object.entries)).toEqual([TEXTS.map((text) => [text, text])]);
});
