import { cpSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { icecore } from '../support/cli.js';
import { filesIn, temporaryFolder } from '../support/warehouse.js';

const UNCHANGED = [
  { category: 'beverages', revenue: 44.05, margin: 14.75 },
  { category: 'electronics', revenue: 40.5, margin: 21.6 },
];

test("the demo gives the same figures on each run, and leaves the user's own tables", async () => {
  const cwd = temporaryFolder();
  const inDemo = (...args) => icecore(['--warehouse', 'icecore-demo', ...args], { cwd });
  const { status, stdout } = await icecore(['demo'], { cwd });
  expect(status).toBe(0);
  for (const figure of ['40 orders', '106.15', '9.36', '10.80', '9.50']) expect(stdout).toContain(figure);
  const files = filesIn(cwd).length;
  await inDemo('create', 'table', 'kiosko.mine', '--columns', 'id int');

  expect(JSON.parse((await icecore(['demo', '--output', 'json'], { cwd })).stdout)).toEqual({
    orders: 40,
    revenue: 106.15,
    anatomy: { snapshots: 1, manifestLists: 1, manifests: 1, dataFiles: 1, verified: true },
    history: ['snacks', 'empty', 'health-snacks'],
    today: [...UNCHANGED, { category: 'health-snacks', revenue: 21.6, margin: 9.36 }],
    asOfFirst: [...UNCHANGED, { category: 'snacks', revenue: 21.6, margin: 10.8 }],
    marginToday: 9.36,
    marginAsOfFirst: 10.8,
    recovered: { byContent: true, byTime: true },
    marginByJoinAsOf: 9.5,
  });
  expect(filesIn(cwd).length).toBe(files + 1);
  expect((await inDemo('list', 'kiosko')).stdout).toContain('kiosko.mine');
});

test('the commands that it suggests work, also beside a configured catalog', async () => {
  const cwd = temporaryFolder();
  writeFileSync(
    join(cwd, '.pyiceberg.yaml'),
    'catalog: {default: {uri: "sqlite:///a.db"}, kiosko: {uri: "sqlite:///b.db"}}',
  );
  const { stdout } = await icecore(['demo'], { cwd });
  const suggested = stdout.match(/(?<=icecore )--warehouse.*/g).filter((line) => !line.endsWith(' serve'));
  expect(suggested.length).toBeGreaterThan(3);
  for (const line of suggested) {
    const words = line.match(/"[^"]*"|\S+/g).map((word) => word.replaceAll('"', ''));
    expect(await icecore(words, { cwd }), line).toMatchObject({ status: 0, stdout: expect.stringMatching(/\w/) });
  }
  expect(filesIn(cwd).filter((path) => !path.startsWith('icecore-demo'))).toEqual(['.pyiceberg.yaml']);
});

test("it refuses a folder that is not its own, and in a copy spares the original's files", async () => {
  const cwd = temporaryFolder();
  await icecore(['demo', 'one'], { cwd });
  const before = filesIn(join(cwd, 'one'));
  expect(await icecore(['demo', '.'], { cwd })).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('did not make'),
  });
  cpSync(join(cwd, 'one'), join(cwd, 'two'), { recursive: true });
  expect((await icecore(['demo', 'two'], { cwd })).status).toBe(0);
  expect(filesIn(join(cwd, 'one'))).toEqual(before);
});
