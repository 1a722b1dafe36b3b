import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { Python, python } from './python.js';
import { expectSameRows } from './rows.js';
import { spark } from './spark.js';

const root = mkdtempSync(join(tmpdir(), 'icecore-peers-'));
afterAll(() => rmSync(root, { recursive: true, force: true }));

function newCatalog() {
  const folder = mkdtempSync(join(root, 'catalog-'));
  return { uri: `sqlite:///${folder}/catalog.db`, warehouse: `file://${folder}` };
}

describe('the Python process', () => {
  test('keeps its globals, and every digit', async () => {
    await python.run('kept = big + 1', { big: 2n ** 63n - 2n });
    expect(await python.run('[kept, 7, -0.0, float("nan")]')).toEqual([2n ** 63n - 1n, 7, -0, 'NaN']);
  });

  test('renders times that Python cannot hold', async () => {
    const table =
      'pa.table({"ns": pa.array([-1], pa.timestamp("ns", "UTC")), "day": pa.array([-719528], pa.date32())})';
    expect(await python.run(table)).toEqual([{ ns: '1969-12-31T23:59:59.999999999+00:00', day: '0000-01-01' }]);
  });

  test('reports an exception, and its own end', async () => {
    const own = new Python();
    await expect(own.run('1 / 0')).rejects.toThrow('ZeroDivisionError');
    await expect(own.run('import os; os._exit(3)')).rejects.toThrow('status 3');
  });
});

test('rows match in any order, but only when every value does', () => {
  const ours = [{ a: 1n, m: new Map(Object.entries({ y: 2, x: Number.NaN })) }, { a: Uint8Array.of(255) }];
  expectSameRows(ours, [{ a: 'ff' }, { m: { keys: ['x', 'y'], values: ['NaN', 2] }, a: 1 }]);
  expect(() => expectSameRows([{ a: 1 }, { a: 1 }], [{ a: 1 }])).toThrow();
  expect(() => expectSameRows([{ a: 2n ** 53n + 1n }], [{ a: 2n ** 53n }])).toThrow();
  expect(() => expectSameRows([{ a: 0 }], [{ a: -0 }])).toThrow();
});

describe('Spark', () => {
  test('shares a SQLite catalog with PyIceberg', async () => {
    const properties = newCatalog();
    await python.run('catalog = load_catalog("peers", **properties); catalog.create_namespace("a")', { properties });
    await spark.attach('peers', properties);
    await spark.sql(`
      CREATE TABLE peers.a.t USING iceberg AS SELECT
        9007199254740993L AS id, 3.14F AS f, double('-0.0') AS zero, CAST(1.5 AS decimal(9, 2)) AS d, X'00FF' AS b,
        DATE '1969-12-31' AS day, TIMESTAMP '2026-08-03 10:00:00.000001' AS at, TIMESTAMP_NTZ '2026-08-03' AS local,
        array(1, NULL) AS list, map('k', named_struct('s', 'é')) AS map`);
    await python.run('table = catalog.load_table("a.t"); table.append(table.scan().to_arrow())');

    const row = {
      id: 9007199254740993n,
      f: 3.140000104904175,
      zero: -0,
      d: '1.50',
      b: '00ff',
      day: '1969-12-31',
      at: '2026-08-03T10:00:00.000001+00:00',
      local: '2026-08-03T00:00:00.000000',
      list: [1, null],
      map: { keys: ['k'], values: [{ s: 'é' }] },
    };
    expect(await spark.sql('SELECT * FROM peers.a.t')).toEqual([row, row]);
    expect(await python.run('table.scan().to_arrow()')).toEqual([row, row]);
  });

  test('forgets a catalog when its name is attached again', async () => {
    await spark.attach('again', newCatalog());
    await spark.sql('CREATE NAMESPACE again.old');
    expect(await spark.sql('SHOW NAMESPACES IN again')).toEqual([{ namespace: 'old' }]);
    await spark.attach('again', newCatalog());
    expect(await spark.sql('SHOW NAMESPACES IN again')).toEqual([]);
  });

  test('reports a failed query', async () => {
    await expect(spark.sql('SELECT nothing')).rejects.toThrow('UNRESOLVED_COLUMN');
  });

  test('gives a variant as its JSON value', async () => {
    expect(await spark.sql(`SELECT parse_json('{"a": [1, "x"]}') AS v`)).toEqual([{ v: { a: [1, 'x'] } }]);
  });
});
