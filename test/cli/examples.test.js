import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';

async function linesOf(name) {
  const path = fileURLToPath(new URL(`../../examples/${name}.js`, import.meta.url));
  return (await promisify(execFile)(process.execPath, [path])).stdout.trimEnd().split('\n');
}

test('anatomy', async () => {
  const lines = await linesOf('anatomy');
  expect([lines[0], ...lines.slice(-2)]).toEqual([
    '40 orders, revenue 106.15',
    'snapshots 1, manifest lists 1, manifests 1, data files 1',
    'verified: true',
  ]);
});

test('time-travel', async () => {
  const unchanged = ['  beverages: revenue 44.05, margin 14.75', '  electronics: revenue 40.50, margin 21.60'];
  expect(await linesOf('time-travel')).toEqual([
    ...['today', ...unchanged, '  health-snacks: revenue 21.60, margin 9.36'],
    ...['as of the first snapshot', ...unchanged, '  snacks: revenue 21.60, margin 10.80'],
  ]);
});

test('find-snapshot', async () => {
  expect(await linesOf('find-snapshot')).toEqual([
    'history: snacks, empty, health-snacks',
    'found by content: true',
    'found by time: true',
    'after undo: snacks',
  ]);
});

test('join-as-of', async () => {
  expect(await linesOf('join-as-of')).toEqual([
    '0.60 from 2026-08-01',
    '0.68 from 2026-08-05',
    '0.75 from 2026-08-07',
    'margin 9.50',
  ]);
});
