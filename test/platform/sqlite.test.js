import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openSqlite } from '../../src/platform/node/sqlite.js';
import { temporaryFolder } from '../support/warehouse.js';

const insert = (database, n) => database.execute([{ sql: 'INSERT INTO t VALUES (?)', parameters: [n] }]);
const values = async (database) => (await database.query('SELECT n FROM t ORDER BY n', [])).map(({ n }) => Number(n));
const upTo = (count) => Array.from({ length: count }, (_, n) => n);

async function created(path) {
  const database = openSqlite(path);
  await database.execute([{ sql: 'CREATE TABLE t (n INTEGER)' }]);
  return database;
}

test('a busy writer keeps its journal until it closes, and others write between its commits', async () => {
  const path = join(temporaryFolder(), 'catalog.db');
  const [busy, other] = [await created(path), openSqlite(path)];
  await insert(busy, 0);
  expect(existsSync(`${path}-journal`)).toBe(false);
  for (let n = 1; n < 20; n++) await insert(busy, n);
  expect(existsSync(`${path}-journal`)).toBe(true);
  await insert(other, 20);
  await insert(busy, 21);
  expect([await values(busy), await values(other)]).toEqual([upTo(22), upTo(22)]);
  await busy.close();
  expect(existsSync(`${path}-journal`)).toBe(false);
  await other.close();
});

test.each([0, 7, 8, 12])(
  'a database that another program puts into WAL mode after %i writes stays in it',
  async (writes) => {
    const path = join(temporaryFolder(), 'catalog.db');
    await (await created(path)).close();
    const busy = openSqlite(path);
    for (const n of upTo(writes)) await insert(busy, n);
    const { default: Database } = await import('libsql');
    const foreign = new Database(path);
    foreign.exec('PRAGMA journal_mode = WAL');
    foreign.close();
    for (const n of upTo(20).slice(writes)) await values(busy).then(() => insert(busy, n));
    await busy.close();
    const later = openSqlite(path);
    expect([await later.query('PRAGMA journal_mode', []), await values(later)]).toEqual([
      [{ journal_mode: 'wal' }],
      upTo(20),
    ]);
    await later.close();
  },
);
