import { spawnSync } from 'node:child_process';
import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { scratch } from './support.js';

const MAIN = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));

function setUp() {
  const cwd = scratch();
  const icecore = (line, input = '') => {
    const args = [MAIN, ...line.split(' '), '--warehouse', join(cwd, 'warehouse')];
    return spawnSync(process.execPath, args, { cwd, input, encoding: 'utf8' });
  };
  return { cwd, icecore };
}

test('a file becomes a table, and standard input changes it', () => {
  const { cwd, icecore } = setUp();
  writeFileSync(join(cwd, 'a.csv'), 'id;zip;price\n1;01234;1,5\n2;=A1;n/a\n');
  const first = icecore('import shop.items a.csv --null n/a --type id=int,price=decimal(5,2)');
  expect(first.stdout).toMatch(
    /^Created shop.items:\n {2}id +int\n {2}zip +string\n {2}price +decimal\(5, 2\)\nImported 2 rows/,
  );
  expect(first.stderr).toMatch(/a\.csv, line 2, column "price": "1,5" was read as 1\.5/);
  const second = icecore(
    'import shop.items - --mode upsert --key id --output json',
    gzipSync('{"id":1,"zip":"","price":2}'),
  );
  expect(JSON.parse(second.stdout)).toMatchObject({ rows: 1, rowsUpdated: 1, created: false });
  const exported = icecore('scan shop.items --output csv').stdout;
  expect(exported.split('\n').sort()).toEqual(['', '1,"",2.00', "2,'=A1,", 'id,zip,price']);
  expect(icecore('import shop.items --mode upsert --key id', exported).stdout).toMatch(
    /0 inserted, 0 updated \(no change\)/,
  );
});

test('failures and dry runs leave nothing behind', () => {
  const { cwd, icecore } = setUp();
  const text = 'day\n03/04/2026\n';
  expect(icecore('import shop.items', text)).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/--date-order dmy/),
  });
  expect(icecore('import shop.items --date-order dmy --dry-run', text).stdout).toMatch(
    /Would create.*\n {2}day +date\nWould import 1 row/,
  );
  expect(icecore('import shop.items', '{"a b":[{"n":1}],"c":[{"n":2}]}').stderr).toContain(
    `Give --json-path 'a b' or --json-path c, or --json-path "." to`,
  );
  expect(icecore('import shop.items --encoding none', text).stderr).toMatch(/--encoding is "none"/);
  expect(icecore('import shop.items --type day=when', text).status).toBe(2);
  expect(icecore('import shop.items missing.csv')).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/no file missing/),
  });
  expect(readdirSync(cwd)).toEqual([]);
});
