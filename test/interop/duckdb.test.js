// DuckDB's Iceberg extension as a client of `icecore serve`, set up by what `icecore connect` prints.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { loadCatalog, schema, t } from 'icecore';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { toHex } from '../../src/support/bytes.js';
import { serveWithToken } from '../support/serve.js';
import { python } from './support/python.js';
import { expectSameRows } from './support/rows.js';
import { idsOf, KIND_NAMES, writeKind } from './support/table-kinds.js';

const warehouse = mkdtempSync(join(tmpdir(), 'icecore-duckdb-'));
let catalog;
let server;

beforeAll(async () => {
  catalog = await loadCatalog('test', { warehouse });
  await catalog.createNamespace('db');
  server = await serveWithToken(warehouse);
  const settings = await server.connect('duckdb', '--server', server.url);
  await python.run(
    `
    import duckdb_session
    duckdb = duckdb_session.connect()
    duckdb.execute(settings).fetchall()`,
    { settings },
  );
});

afterAll(async () => {
  const stopped = await server?.stop();
  await catalog.close();
  rmSync(warehouse, { recursive: true, force: true });
  expect(stopped?.stderr).toBe('');
});

function sql(query) {
  return python.run('duckdb.execute(query).to_arrow_table()', { query });
}

function condition({ name, operator, value }) {
  if (operator === 'IS NULL') return `"${name}" IS NULL`;
  const literal = value instanceof Uint8Array ? `unhex('${toHex(value)}')` : `'${value}'`;
  return `"${name}" ${operator} ${literal}`;
}

/** DuckDB gets these filters wrong on Spark's files too. docs/support.md says how. */
const CANNOT_FILTER = {
  bucket: ['uuid'],
  truncate: ['small'],
  month: ['local'],
  day: ['local'],
  bloom_filters: ['fixed', 'binary'],
};
const WITH_ZSTD_MANIFESTS = 'gzip';
const READABLE = KIND_NAMES.filter((kind) => kind !== WITH_ZSTD_MANIFESTS);

test.each(READABLE)('DuckDB reads our %s table, whole and filtered', async (kind) => {
  const { rows, filters } = await writeKind(catalog, kind, { cannotFilter: CANNOT_FILTER[kind] });
  expectSameRows(await sql(`FROM test.db.${kind}`), rows);
  for (const { terms, ids } of filters) {
    const where = terms.map(condition).join(' AND ');
    expect(idsOf(await sql(`SELECT id FROM test.db.${kind} WHERE ${where}`)), where).toEqual(ids);
  }
});

test('DuckDB has no codec for zstd manifests', async () => {
  await writeKind(catalog, WITH_ZSTD_MANIFESTS);
  await expect(sql(`FROM test.db.${WITH_ZSTD_MANIFESTS}`)).rejects.toThrow('unknown codec');
});

test('DuckDB travels back past an overwrite', async () => {
  const products = await catalog.createTable('db.products', { schema: schema({ unit_cost: t.double() }) });
  const then = await products.append([{ unit_cost: 0.6 }]);
  await products.overwrite([{ unit_cost: 0.68 }]);
  expect(await sql(`FROM test.db.products AT (VERSION => ${then.snapshotId})`)).toEqual([{ unit_cost: 0.6 }]);
  expect(await sql('FROM test.db.products')).toEqual([{ unit_cost: 0.68 }]);
});
