// What a power cut keeps of the local disk: the bytes of synced files, and the names in synced folders.
import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { callbackify } from 'node:util';
import { StorageError } from 'icecore';
import { expect, onTestFinished, test, vi } from 'vitest';
import { SqlPointers } from '../../src/catalog/sql/sql-pointers.js';
import { LocalFileIO } from '../../src/platform/node/local-file-io.js';
import { filesIn, newCatalog, temporaryFolder } from '../support/warehouse.js';
import { COLUMNS, MERGE_ON_READ, row } from './operations.js';

/** Returns whether a file below `root` would survive. `beforeSync` can hold a sync up. */
function watchSyncs(root, beforeSync = () => {}) {
  const [sizes, names] = [new Map(), new Set()];
  const pathOf = (descriptor) => {
    const { ino } = fs.fstatSync(descriptor);
    const below = fs.readdirSync(root, { recursive: true }).map((name) => join(root, name));
    return [root, ...below].find((path) => fs.statSync(path, { throwIfNoEntry: false })?.ino === ino);
  };
  const { fsync } = fs;
  vi.spyOn(fs, 'fsync').mockImplementation(async (descriptor, done) => {
    const [path, stats] = [pathOf(descriptor), fs.fstatSync(descriptor)];
    const entries = stats.isDirectory() ? fs.readdirSync(path) : [];
    await beforeSync(path);
    fsync(descriptor, (error) => {
      sizes.set(path, stats.size);
      for (const name of entries) names.add(join(path, name));
      done(error);
    });
  });
  onTestFinished(() => vi.restoreAllMocks());
  const isNamed = (path) => path === root || (names.has(path) && isNamed(dirname(path)));
  return (path, size) => isNamed(path) && sizes.get(path) === size;
}

test('every file and folder is synced before the catalog points to it', async () => {
  const { catalog, warehouse } = await newCatalog();
  const survives = watchSyncs(warehouse);
  const lost = [];
  let commits = 0;
  for (const method of ['add', 'swap']) {
    const original = SqlPointers.prototype[method];
    vi.spyOn(SqlPointers.prototype, method).mockImplementation(function (...given) {
      commits++;
      const paths = filesIn(join(warehouse, 'db')).map((file) => join(warehouse, 'db', file));
      lost.push(...paths.filter((path) => !survives(path, fs.statSync(path).size)));
      return original.apply(this, given);
    });
  }
  for (const formatVersion of [2, 3]) {
    const options = { schema: COLUMNS, partitionBy: ['part', 'bucket(2, id)'], properties: MERGE_ON_READ };
    const table = await catalog.createTable(`db.v${formatVersion}`, { ...options, formatVersion });
    await table.append([1, 2, 3, 4, 5, 7].map((id) => row(id)));
    await table.upsert([row(1, 'changed'), row(8)], { key: 'id' });
    await table.maintenance.compact({ rewriteAll: true });
    await table.overwrite([row(9)]);
  }
  expect({ commits, lost }).toEqual({ commits: 10, lost: [] });
});

const APPENDS = {
  'an append': (table) => table.append([row(1)]),
  'a transaction': (table) => table.transaction((tx) => tx.append([row(1)])),
};

test.each(Object.keys(APPENDS))('%s waits for the slow sync of its only data file', async (name) => {
  const { catalog, warehouse } = await newCatalog();
  const survives = watchSyncs(warehouse, (path) => path.endsWith('.parquet') && sleep(200));
  const table = await catalog.createTable('db.t', { schema: COLUMNS });
  const { swap } = SqlPointers.prototype;
  let survivors;
  vi.spyOn(SqlPointers.prototype, 'swap').mockImplementation(function (...given) {
    const paths = filesIn(warehouse).flatMap((file) => (file.endsWith('.parquet') ? [join(warehouse, file)] : []));
    survivors = paths.map((path) => survives(path, fs.statSync(path).size));
    return swap.apply(this, given);
  });
  await APPENDS[name](table);
  expect(survivors).toEqual([true]);
});

test.each(Object.keys(APPENDS))('%s commits nothing if the sync of its only data file fails', async (name) => {
  const { catalog, warehouse } = await newCatalog();
  const table = await catalog.createTable('db.t', { schema: COLUMNS });
  const before = filesIn(warehouse);
  const { fsync } = fs;
  vi.spyOn(fs, 'fsync').mockImplementation(async (descriptor, done) => {
    const data = filesIn(warehouse).find((file) => file.endsWith('.parquet'));
    if (!data || fs.statSync(join(warehouse, data)).ino !== fs.fstatSync(descriptor).ino)
      return fsync(descriptor, done);
    await sleep(100);
    done(new Error('EIO'));
  });
  onTestFinished(() => vi.restoreAllMocks());
  await expect(APPENDS[name](table)).rejects.toThrow(/\.parquet.*EIO/);
  expect({ snapshots: (await table.refresh()).snapshots(), files: filesIn(warehouse) }).toEqual({
    snapshots: [],
    files: before,
  });
});

test('a write into a folder that another write has just made waits until the folder is synced', async () => {
  const root = temporaryFolder();
  const io = new LocalFileIO();
  let second;
  const survives = watchSyncs(root, async (path) => {
    if (path !== root || second) return;
    second = io.write(join(root, 'new/b'), Uint8Array.of(1)).then(() => survives(join(root, 'new/b'), 1));
    await Promise.race([second, sleep(200)]);
  });
  await io.write(join(root, 'new/a'), Uint8Array.of(1));
  expect(await second).toBe(true);
});

test.each([
  ['writev', 'takes only some bytes', (done) => done(null, 1)],
  ['writev', 'finds the disk full', (done) => done(new Error('ENOSPC'))],
  ['fsync', 'fails', (done) => done(new Error('EIO'))],
])('when %s %s, the write fails and leaves no file', async (call, _, answer) => {
  const root = temporaryFolder();
  vi.spyOn(fs, call).mockImplementation((...given) => answer(given.at(-1)));
  onTestFinished(() => vi.restoreAllMocks());
  await expect(new LocalFileIO().write(join(root, 'a'), new Uint8Array(2 ** 21))).rejects.toThrow(StorageError);
  expect(filesIn(root)).toEqual([]);
});

test.each([
  ['takes only some bytes', () => 1],
  [
    'finds the disk full',
    () => {
      throw new Error('ENOSPC');
    },
  ],
])('when a small write %s, it fails and leaves no file', async (_, answer) => {
  const root = temporaryFolder();
  vi.spyOn(fs, 'writevSync').mockImplementation(answer);
  vi.spyOn(fs, 'writev').mockImplementation((...given) => callbackify(async () => answer())(given.at(-1)));
  onTestFinished(() => vi.restoreAllMocks());
  await expect(new LocalFileIO().write(join(root, 'a'), new Uint8Array(10))).rejects.toThrow(StorageError);
  expect(filesIn(root)).toEqual([]);
});

test.each(['fails', 'is slow'])('a sync that runs beside the writing of a large file %s', async (fate) => {
  const root = temporaryFolder();
  let hasEnded = false;
  const early = vi.spyOn(fs, 'fdatasync').mockImplementationOnce(async (descriptor, done) => {
    await sleep(fate === 'fails' ? 0 : 100);
    // The descriptor must still be this file's.
    hasEnded = fs.fstatSync(descriptor).isFile();
    done(fate === 'fails' ? new Error('EIO') : null);
  });
  onTestFinished(() => vi.restoreAllMocks());
  const file = await new LocalFileIO().create(join(root, 'a'));
  for (let part = 0; part < 3; part++) {
    await file.write([new Uint8Array(2 ** 21)]);
    await sleep(10);
  }
  if (fate === 'fails') await expect(file.close()).rejects.toThrow(/EIO/);
  else expect(early).toHaveBeenCalledOnce();
  await file.abort();
  expect({ hasEnded, files: filesIn(root) }).toEqual({ hasEnded: true, files: [] });
});
