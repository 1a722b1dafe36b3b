// What icecore does around Spark, with a script in the place of spark-submit.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { icecore, start } from '../support/cli.js';
import { temporaryFolder } from '../support/warehouse.js';

function sparkThat(script) {
  const home = temporaryFolder();
  mkdirSync(join(home, 'bin'));
  const program = `#!${process.execPath}
    const fs = require('node:fs');
    const file = process.argv.at(-1);
    const job = JSON.parse(fs.readFileSync(file));
    const seen = { job, file, args: process.argv.slice(2), mode: fs.statSync(file).mode & 0o777, pid: process.pid };
    fs.writeFileSync('seen.json', JSON.stringify(seen));
    const emit = (event) => console.log(job.marker + JSON.stringify(event));
    ${script}`;
  writeFileSync(join(home, 'bin/spark-submit'), program, { mode: 0o755 });
  writeFileSync(join(home, 'bin/java'), '', { mode: 0o755 });
  const env = { SPARK_HOME: home, JAVA_HOME: home, ICECORE_CATALOG__DEFAULT__S3__SECRET_ACCESS_KEY: 'hunter2' };
  return { options: { cwd: home, env }, seen: () => JSON.parse(readFileSync(join(home, 'seen.json'), 'utf8')) };
}

const SQL = "SELECT '$(touch x)' -- \"";
const QUERY = ['sql', SQL, '--engine', 'spark', '--master', 'local[2]', '--output', 'csv'];
const ONE_ROW = `
  emit({ event: 'schema', schema: { type: 'struct', fields: [{ id: 1, name: 'n', type: 'long', required: false }] } });
  emit({ event: 'rows', rows: [['9007199254740993']] });`;

test('the statement and the secrets go in a private file, which is removed', async () => {
  const { options, seen } = sparkThat(`console.log('noise'); ${ONE_ROW} emit({ event: 'done' });`);
  const { status, stdout } = await icecore(QUERY, options);
  expect([status, stdout.trim().split(/\r?\n/)]).toEqual([0, ['n', '9007199254740993']]);
  const { job, args, mode, file } = seen();
  expect(job).toMatchObject({ sql: SQL, settings: { 'spark.sql.catalog.default.s3.secret-access-key': 'hunter2' } });
  expect(args).toContain('--master=local[2]');
  expect(args.join(' ')).not.toMatch(/hunter2|SELECT/);
  expect([mode, existsSync(dirname(file))]).toEqual([0o600, false]);
});

test.each([
  ["emit({ event: 'error', message: 'bad key hunter2' });", 'Spark failed: bad key ***'],
  [
    `${ONE_ROW} console.error('died with hunter2'); process.exitCode = 3;`,
    '(status 3) before the job did:\ndied with ***',
  ],
  [ONE_ROW, '(status 0) before the job did'],
  [`console.error('Cannot run program "python3"');`, 'Install Python 3'],
])('a failure is reported, without secrets (case %#)', async (script, message) => {
  const { status, stderr } = await icecore(QUERY, sparkThat(script).options);
  expect([status, stderr]).toEqual([1, expect.stringContaining(message)]);
});

test('a statement without columns is waited for', async () => {
  const script = "emit({ event: 'schema', schema: { type: 'struct', fields: [] } }); emit({ event: 'done' });";
  expect(await icecore(QUERY, sparkThat(script).options)).toMatchObject({ status: 0, stdout: '', stderr: 'Done.\n' });
});

test('Ctrl-C ends Spark too', async () => {
  const { options, seen } = sparkThat('setTimeout(() => {}, 60_000);');
  const { child, ended } = start(QUERY, options);
  const { pid } = await vi.waitFor(seen, { timeout: 60_000 });
  child.kill('SIGINT');
  expect((await ended).stderr).toContain('Spark was stopped');
  expect(() => process.kill(pid, 0)).toThrow('ESRCH');
});

test("a missing Spark, and Spark's flags without it, are explained", async () => {
  const cwd = temporaryFolder();
  const missing = await icecore(QUERY, { cwd, env: { SPARK_HOME: '', PATH: cwd } });
  expect(missing).toMatchObject({ status: 1, stderr: expect.stringContaining('pip install pyspark') });
  const misused = await icecore(['sql', 'SELECT 1', '--master', 'local'], { cwd });
  expect(misused).toMatchObject({ status: 2, stderr: expect.stringContaining('need --engine spark') });
});
