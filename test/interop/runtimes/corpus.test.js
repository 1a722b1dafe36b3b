// The corpus's tables, relocated to a web server and read by the web's build.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { parseJson } from '../../../src/support/json.js';
import { expectSameRows } from '../support/rows.js';
import { serveFolder } from './file-server.js';
import { startChromium, startWorkerd } from './hosts.js';

const CORPUS = fileURLToPath(new URL('../../../../shared/corpus/', import.meta.url));
const textOf = (path) => readFileSync(join(CORPUS, path), 'utf8');
const rowsOf = (lines) => lines.filter(Boolean).map(parseJson);

describe.each([
  ['workerd', startWorkerd],
  ['Chromium', startChromium],
])('%s', (_, start) => {
  let host;
  let files;
  beforeAll(async () => {
    files = await serveFolder(CORPUS, { cors: true });
    host = await start();
  });
  afterAll(() => Promise.all([host?.stop(), files?.stop()]));

  test.each(JSON.parse(textOf('cases.json')))('reads $name', async (each) => {
    const to = `${files.url}/${each.table}`;
    const lines = await host.run({
      name: 'scan',
      location: `${to}/${each.metadata}`,
      relocate: { from: each.recordedLocation, to },
      options: each.snapshotId ? { snapshotId: each.snapshotId } : {},
    });
    expect(lines).toHaveLength(each.rowCount);
    if (each.expected) expectSameRows(rowsOf(lines), rowsOf(textOf(each.expected).split('\n')));
  });
});
