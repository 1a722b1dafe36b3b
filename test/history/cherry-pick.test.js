import { CommitConflictError } from 'icecore';
import { expect, test } from 'vitest';
import { MERGE_ON_READ, newPairs, pairs, rowsOf } from './support.js';

const pick = (table, { snapshotId }, options) => table.manageSnapshots().cherryPick(snapshotId, options).commit();

async function branched(options) {
  const made = await newPairs(options);
  await made.table.append(pairs('1a 2a'));
  await made.table.manageSnapshots().createBranch('b').createBranch('c').commit();
  return made;
}

test.for([{}, MERGE_ON_READ])('an upsert is not picked onto a branch that gained its key (%#)', async (properties) => {
  const { table } = await branched({ properties });
  const { snapshot } = await table.upsert(pairs('1b 3b'), { key: 'id', branch: 'b' });
  await table.append(pairs('3x 4x'));
  const refusal = await pick(table, snapshot).catch((error) => error);
  expect(refusal).toBeInstanceOf(CommitConflictError);
  expect(refusal.message).toContain('id = 3');
  expect(await rowsOf(table)).toBe('1a 2a 3x 4x');
  await table.delete({ id: 3 });
  await pick(table, snapshot);
  expect(await rowsOf(table)).toBe('1b 2a 3b 4x');
});

test('identifier fields guard a picked overwrite, but not a plain append', async () => {
  const { table } = await branched({ identifierFields: ['id'] });
  const overwrite = await table.overwrite(pairs('1b 3b'), { branch: 'b' });
  const append = await table.append(pairs('3c'), { branch: 'c' });
  await table.append(pairs('3x'));
  await expect(pick(table, overwrite)).rejects.toThrow('id = 3');
  await pick(table, append);
  expect(await rowsOf(table)).toBe('1a 2a 3c 3x');
});

test('a commit that arrived by way of another branch is not picked again after compaction', async () => {
  const { table } = await branched();
  const original = await table.append(pairs('3b'), { branch: 'b' });
  await table.append(pairs('4c'), { branch: 'c' });
  await pick(table, original, { branch: 'c' });
  await pick(table, table.refs().c);
  await table.maintenance.compact({ rewriteAll: true });
  await expect(pick(table, original)).rejects.toThrow('already published');
  expect(await rowsOf(table)).toBe('1a 2a 3b');
});

test('position delete files are not picked into format version 3', async () => {
  const { table } = await branched({ properties: MERGE_ON_READ });
  const { snapshot } = await table.delete({ id: 1 }, { branch: 'b' });
  await table.upgradeFormatVersion(3);
  await table.append(pairs('3x'));
  await expect(pick(table, snapshot)).rejects.toThrow('format version 3 forbids');
});
