// What the build could spoil. Other tests import the source.
import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { ENTRY_POINTS, inRoot } from '../support/source.js';

const read = (path) => readFileSync(inRoot(path), 'utf8');
const manifest = JSON.parse(read('package.json'));
const built = (entry, condition) => import(inRoot(manifest.exports[entry.replace('icecore', '.')][condition]));

describe.for(['node', 'default'])('the build for the condition %s', (condition) => {
  test.for(Object.keys(ENTRY_POINTS))('has the exports of %s', async (entry) => {
    const names = Object.keys(await import(ENTRY_POINTS[entry]));
    expect(Object.keys(await built(entry, condition)).sort()).toEqual(names.sort());
  });

  test('gives every exported class and function its own name', async () => {
    const exported = Object.entries(await built('icecore', condition));
    const callables = exported.filter(([, value]) => typeof value === 'function');
    expect(callables.map(([key]) => key)).toContain('PreciseDate');
    expect(callables.map(([, value]) => value.name)).toEqual(callables.map(([key]) => key));
  });

  test('names the class that threw in a stack trace', async () => {
    const { PreciseDate } = await built('icecore', condition);
    const stack = expect.stringMatching(/at new PreciseDate \(.*dist/);
    expect(() => new PreciseDate(0, -1)).toThrow(expect.objectContaining({ stack }));
  });
});

test('a start on Node loads the entry point and one more file', () => {
  const importsOf = (file) => [...read(`dist/node/${file}`).matchAll(/(?:from|import)"([^" ]+)"/g)].map(([, id]) => id);
  const [core, ...others] = importsOf('index.js');
  expect([...others, ...importsOf(core)]).toEqual([]);
});

test('the declarations still compile, once cut to what is reached', () => {
  const entries = Object.values(manifest.exports).flatMap(({ types }) => types ?? []);
  const flags = ['--ignoreConfig', '--noEmit', '--strict', '--module', 'nodenext', '--types', 'node'];
  const tsc = inRoot('node_modules/typescript/bin/tsc');
  const { status, stdout } = spawnSync(process.execPath, [tsc, ...flags, ...entries], {
    cwd: inRoot(''),
    encoding: 'utf8',
  });
  expect({ status, stdout }).toEqual({ status: 0, stdout: '' });
});

test('the build for the web imports nothing of Node', () => {
  const files = readdirSync(inRoot('dist/web'));
  expect(files).toContain('index.js');
  expect(files.filter((file) => /["'`]node:/.test(read(`dist/web/${file}`)))).toEqual([]);
});

test.for(['hysnappy/LICENSE', 'pend/LICENSE', 'sax/LICENSE.md', 'yaml/LICENSE', 'yauzl/LICENSE', 'zstddec/LICENSE'])(
  'code that was copied keeps %s',
  (licence) => expect(read('dist/LICENSES.txt')).toContain(read(`node_modules/${licence}`).trim()),
);
