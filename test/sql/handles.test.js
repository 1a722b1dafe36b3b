// A native handle that is left to the garbage collector blocks the event loop if it is freed during a query.
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { DuckDBConnection, DuckDBInstance, DuckDBPreparedStatement, DuckDBResult } from '@duckdb/node-api';
import { AbortError, SqlError, ValidationError } from 'icecore';
import { sql } from 'icecore/sql';
import { afterEach, beforeAll, expect, test, vi } from 'vitest';
import { rowsOf } from './support.js';

const MANY = 'FROM range(100000000)';
const open = new Set();
let made = 0;

function track(Owner, method) {
  const original = Owner.prototype[method];
  vi.spyOn(Owner.prototype, method).mockImplementation(async function (...given) {
    const handle = await original.apply(this, given);
    open.add(handle);
    made++;
    return handle;
  });
}

function trackFreeing(Owner, method) {
  const original = Owner.prototype[method];
  vi.spyOn(Owner.prototype, method).mockImplementation(function () {
    open.delete(this);
    return original.call(this);
  });
}

beforeAll(() => {
  track(DuckDBInstance, 'connect');
  for (const method of ['run', 'prepare']) track(DuckDBConnection, method);
  for (const method of ['run', 'stream']) track(DuckDBPreparedStatement, method);
  trackFreeing(DuckDBConnection, 'closeSync');
  trackFreeing(DuckDBPreparedStatement, 'destroySync');
  trackFreeing(DuckDBResult, 'closeSync');
  return () => vi.restoreAllMocks();
});

afterEach(() => {
  const left = Array.from(open, (handle) => handle.constructor.name);
  const count = made;
  open.clear();
  made = 0;
  expect(count).toBeGreaterThan(0);
  expect(left).toEqual([]);
});

test('a query that is read to its end', async () => {
  expect(await rowsOf('SELECT ? AS a', { params: [1] })).toEqual([{ a: 1 }]);
});

test.each([
  ['parsing', 'SELECT FROM WHERE'],
  ['binding', 'SELECT nothing'],
  ['its first rows', "SELECT error('no') FROM range(1)"],
  ['later rows', "SELECT CASE WHEN range < 3000000 THEN 1 ELSE error('no') END FROM range(4000000)"],
])('an error in %s', async (_, text) => {
  await expect(sql(text).then((result) => result.toArrow())).rejects.toThrow(SqlError);
});

test('a parameter that cannot be bound', async () => {
  await expect(rowsOf('SELECT ?', { params: [[1, 'a']] })).rejects.toThrow(ValidationError);
});

test('a loop that is left early', async () => {
  for await (const row of await sql(MANY)) if (row.range === 5n) break;
});

test('an abort while the query runs', async () => {
  const controller = new AbortController();
  const result = await sql('SELECT count(*) FROM range(1000000000000) WHERE range % 7 = 3', {
    signal: controller.signal,
  });
  const reading = result.toArray();
  await vi.waitUntil(() => [...open].some((handle) => handle instanceof DuckDBPreparedStatement));
  controller.abort();
  await expect(reading).rejects.toThrow(AbortError);
});

test('an abort while a reader is paused', async () => {
  const controller = new AbortController();
  const batches = (await sql(MANY, { signal: controller.signal })).batches();
  await batches.next();
  controller.abort();
  expect([...open]).toEqual([]);
  await expect(batches.next()).rejects.toThrow(AbortError);
});

test('a reader that is dropped half way, but not one that is kept', async () => {
  setFlagsFromString('--expose-gc');
  const collect = runInNewContext('gc');
  const result = await sql(MANY);
  const kept = result.batches();
  await kept.next();
  const ofKept = open.size;
  await result.batches().next();
  await vi.waitUntil(
    () => {
      collect();
      return open.size === ofKept;
    },
    { timeout: 20_000 },
  );
  expect((await kept.next()).done).toBe(false);
  await kept.return();
});
