// Sixteen clients append to one table, and the server is killed and restarted midway.
import { IcebergError, loadCatalog, t } from 'icecore';
import { expect, onTestFinished, test } from 'vitest';
import { startServer } from '../support/serve.js';
import { column, newTable } from '../support/warehouse.js';

const [CLIENTS, COMMITS_EACH] = [16, 8];

function describeLatencies(latencies) {
  const sorted = latencies.toSorted((a, b) => a - b);
  const at = (share) => Math.round(sorted[Math.ceil(share * sorted.length) - 1]);
  return `${sorted.length}, median ${at(0.5)} ms, p95 ${at(0.95)} ms, max ${at(1)} ms`;
}

test('no acknowledged commit is lost when the server is killed', async () => {
  const { warehouse, reload } = await newTable({ id: t.int() });
  const start = (port) => startServer(['--warehouse', warehouse, '--port', port], { cwd: warehouse });
  let server = await start(0);
  onTestFinished(() => server.stop('SIGKILL'));
  const { url, token } = server;

  const [acknowledged, unanswered, logs] = [[], [], []];
  let restarted;
  async function restart() {
    logs.push((await server.stop('SIGKILL')).stderr);
    server = await start(new URL(url).port);
  }
  async function client(number) {
    const catalog = await loadCatalog('client', { uri: url, token });
    const table = await catalog.loadTable('db.t');
    for (let id = number * COMMITS_EACH; id < (number + 1) * COMMITS_EACH; id++) {
      const started = performance.now();
      try {
        const { snapshotId } = await table.append([{ id }]);
        acknowledged.push({ id, snapshotId, latency: performance.now() - started });
      } catch (error) {
        // Only the outage excuses a failure.
        if (!(error instanceof IcebergError) || !restarted) throw error;
        unanswered.push(id);
        await restarted;
      }
      if (acknowledged.length >= (CLIENTS * COMMITS_EACH) / 2) restarted ??= restart();
    }
    await catalog.close();
  }
  await Promise.all(Array.from({ length: CLIENTS }, (_, number) => client(number)));
  await restarted;
  logs.push((await server.stop()).stderr);

  const table = await reload();
  const stored = await column(table, 'id');
  const expected = acknowledged.map(({ id }) => id).sort((a, b) => a - b);
  expect(stored.filter((id) => !unanswered.includes(id))).toEqual(expected);
  expect(new Set(stored).size).toBe(stored.length);
  expect(table.snapshots().map(({ snapshotId }) => snapshotId)).toEqual(
    expect.arrayContaining(acknowledged.map(({ snapshotId }) => snapshotId)),
  );
  expect(unanswered.length).toBeLessThanOrEqual(CLIENTS);
  expect((await table.verify()).problems).toEqual([]);

  const commitsIn = (log) =>
    log
      .split('\n')
      .filter((line) => line.endsWith('}'))
      .map((line) => JSON.parse(line))
      .filter(({ method }) => method === 'POST');
  const [before, after] = logs.map(commitsIn);
  expect(after.some(({ status }) => status === 200)).toBe(true);
  const durations = (wanted) =>
    [...before, ...after].filter(({ status }) => status === wanted).map(({ durationMs }) => durationMs);
  console.log(
    [
      `Appends acknowledged, with retries and the outage: ${describeLatencies(acknowledged.map(({ latency }) => latency))}`,
      `Commit requests that landed, in the server: ${describeLatencies(durations(200))}`,
      `Commit requests that lost a race: ${durations(409).length}. Appends that failed in the outage: ${unanswered.length}.`,
    ].join('\n'),
  );
});
