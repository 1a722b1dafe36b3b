import { copyFileSync, readFileSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { AbortError, t } from 'icecore';
import { describe, expect, test } from 'vitest';
import { handleOf } from '../../src/api/internals.js';
import { readManifest } from '../../src/engine/metadata/read-manifest.js';
import { readManifestList } from '../../src/engine/metadata/read-manifest-list.js';
import { digestOf, manifestFaults } from '../../src/features/inspect/verify-manifests.js';
import { newTable } from '../support/warehouse.js';

const pathOf = (location) => location.replace('file://', '');

async function sound(formatVersion = 2) {
  const properties = { 'write.delete.mode': formatVersion > 1 ? 'merge-on-read' : 'copy-on-write' };
  const made = await newTable(
    { id: t.int(), store: t.string() },
    { formatVersion, partitionBy: ['store'], properties },
  );
  await made.table.append(['a', 'a', 'b', 'b'].map((store, id) => ({ id: id + 1, store })));
  await made.table.delete({ id: 1 });
  return made;
}

function flipByte(location, offset) {
  const bytes = readFileSync(pathOf(location));
  bytes[offset] ^= 255;
  writeFileSync(pathOf(location), bytes);
}

test.each([1, 2, 3])('a sound table of format version %i has no problems', async (version) => {
  const { table } = await sound(version);
  expect(await table.verify({ deep: true })).toMatchObject({
    ok: true,
    problems: [],
    checked: { snapshots: 2, files: 3 },
  });
});

describe.each([
  ['metadata file', async (table) => table.metadataLocation],
  ['manifest list', async (table) => table.snapshots()[0].manifestList],
  ['manifest', async (table) => (await table.inspect.manifests())[1].path],
  ['data file', async (table) => (await table.inspect.dataFiles())[0].file_path],
  ['delete file', async (table) => (await table.inspect.deleteFiles())[0].file_path],
])('a %s', (link, find) => {
  test.each([
    ['missing', rmSync],
    ['cut short', (path) => truncateSync(path, 40)],
  ])('that is %s is named, once', async (_, damage) => {
    const { table } = await sound();
    const file = await find(table);
    damage(pathOf(file));
    expect(await table.verify()).toMatchObject({
      ok: false,
      problems: [{ file, link, message: expect.stringContaining(file) }],
    });
  });
});

test.each([
  ['"total-records":"4"', '"total-records":"5"', 'total-records of 5, where its manifests add up to 4'],
  ['"sequence-number":1', '"sequence-number":2', "not above its parent's 2"],
])('metadata in which %s became %s is found out', async (from, to, message) => {
  const { table, reload } = await sound();
  const path = pathOf(table.metadataLocation);
  writeFileSync(path, readFileSync(path, 'utf8').replace(from, to));
  expect((await (await reload()).verify()).problems).toMatchObject([{ message: expect.stringContaining(message) }]);
});

test("a manifest list's counts, sequence numbers and partition summaries are checked", async () => {
  const { table } = await sound();
  const { state } = handleOf(table);
  const [manifest] = await readManifestList(state, table.snapshots()[0]);
  const digest = digestOf(manifest.manifestLength, await readManifest(state, manifest));
  const faults = (change) => [...manifestFaults(state.metadata, { ...manifest, ...change }, digest)].join();
  expect(faults({})).toBe('');
  expect(faults({ addedRowsCount: 3 })).toContain('has 4 added rows');
  expect(faults({ minSequenceNumber: 2 })).toContain('the lowest is 2');
  expect(faults({ partitions: [{ containsNull: false, upperBound: Buffer.from('a') }] })).toContain('field "store"');
});

test("only deep sees a file that holds another's rows", async () => {
  const { table } = await sound();
  const [from, to] = await table.inspect.dataFiles();
  copyFileSync(pathOf(from.file_path), pathOf(to.file_path));
  expect((await table.verify()).ok).toBe(true);
  const { problems } = await table.verify({ deep: true });
  expect(new Set(problems.map((problem) => problem.file))).toEqual(new Set([to.file_path]));
  expect(problems.map((problem) => problem.message).join()).toMatch(/column "id" outside the bounds.*its partition/);
});

test.each([
  ['dataFiles', 40],
  ['deleteFiles', 20],
])('only deep sees a flipped byte in one of the %s', async (which, offset) => {
  const { table } = await sound(3);
  const [{ file_path: file }] = await table.inspect[which]();
  flipByte(file, offset);
  expect((await table.verify()).ok).toBe(true);
  expect((await table.verify({ deep: true })).problems).toMatchObject([{ file }]);
});

test('bad options and an abort are errors', async () => {
  const { table } = await sound();
  await expect(table.verify({ deeep: true })).rejects.toThrow('Did you mean "deep"?');
  await expect(table.verify({ signal: AbortSignal.abort() })).rejects.toThrow(AbortError);
});
