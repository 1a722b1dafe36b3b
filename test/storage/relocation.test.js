import { expect, test } from 'vitest';
import { canonicalLocation } from '../../src/storage/locations.js';
import { openFileIO } from '../../src/storage/open-file-io.js';
import { relocatingFileIO } from '../../src/storage/relocating-file-io.js';
import { listed, noise } from './store-contract.js';

const relocated = (from, to, location) => relocatingFileIO({ read: (actual) => actual }, { from, to }).read(location);

test.each([
  [['/t/a%20b', 'file:/t/a%20b', 'file:///t/a%20b', 'FILE://localhost/t//a%20b']],
  [['s3://b/K/../#', 's3a://b/K/../#', 'S3N://b/K/../#']],
  [['abfs://c@a.dfs.core.windows.net/k', 'wasbs://c@a.blob.core.windows.net/k']],
])('%j have one spelling', (spellings) => {
  expect(new Set(spellings.map(canonicalLocation)).size).toBe(1);
});

test('different files keep different spellings', () => {
  const locations = ['s3://b/a/b', 's3://b/a%2Fb', 's3://b/a//b', 's3://b/A/b', 'gs://b/a/b', '/a b', '/a%20b'];
  expect(new Set(locations.map(canonicalLocation)).size).toBe(locations.length);
});

test.each([
  ['s3://b/t', '/new', 's3a://b/t/a%2Fb/#', '/new/a%2Fb/#'],
  ['s3a://b/t/', '/new/', 's3://b/t/f', '/new/f'],
  ['/old', 's3://b/new', 'file:/old/f', 's3://b/new/f'],
  ['file:///old', '/new', '/old/f', '/new/f'],
  ['data/t', '/new', './data/t/f', '/new/f'],
  ['hdfs://localhost:20500/t', '/new', 'hdfs://localhost:20500/t/f', '/new/f'],
  ['/old', '/new', '/older/f', '/older/f'],
  ['/old', 's3://b/new', 's3://b/new/f', 's3://b/new/f'],
  ['/t', '/t/copy', '/t/copy/f', '/t/copy/f'],
  ['/t/old', '/t', '/t/old/f', '/t/f'],
])('from %s to %s, %s is read at %s', async (from, to, location, expected) => {
  expect(await relocated(from, to, location)).toBe(expected);
});

test('a remote location outside both prefixes is not contacted', async () => {
  await expect(relocated('s3://b/t', '/new', 's3://b/t2/f')).rejects.toThrow('was not contacted');
});

test('a relocated store lists as asked, and changes nothing', async () => {
  const inner = openFileIO({});
  await inner.write('memory://v/t/data/f', noise(1));
  const io = relocatingFileIO(inner, { from: 's3://b/t', to: 'memory://v/t' });
  await expect(io.write('s3://b/t/g', noise(1))).rejects.toThrow('read-only');
  await expect(io.create('s3://b/t/g')).rejects.toThrow('read-only');
  await expect(io.delete(['s3://b/t/data/f'])).rejects.toThrow('read-only');
  expect(await listed(io, 's3a://b/t/')).toEqual(['s3a://b/t/data/f']);
});
