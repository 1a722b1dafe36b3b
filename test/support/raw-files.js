// Files and manifest entries as other writers leave them, committed past the checks of the public API.

import { randomUUID } from 'node:crypto';
import { handleOf } from '../../src/api/internals.js';
import { fromRows } from '../../src/columns/convert/from-values.js';
import { locatorOfRows } from '../../src/columns/convert/row-locator.js';
import { CommitQueues } from '../../src/engine/change/commit/commit-queues.js';
import { newSnapshotId, produceSnapshot } from '../../src/engine/change/commit/snapshot-producer.js';
import { ParquetEncoder, ParquetWriter } from '../../src/formats/parquet/writer.js';

/**
 * Writes each array of rows as a row group, and returns an entry without metrics. `editGroup` may change an encoded
 * group before it is laid out. A field with an id of -1 is written without one.
 */
export async function rawFile(
  table,
  groups,
  { fields = table.schema().fields, path, editGroup = (group) => group, ...entry } = {},
) {
  const filePath = path ?? `${table.location()}/data/${randomUUID()}.parquet`;
  const encoder = new ParquetEncoder(fields);
  const output = await handleOf(table).state.io.create(filePath);
  const writer = new ParquetWriter(encoder, output);
  for (const [index, rows] of groups.entries()) {
    await writer.append(editGroup(await encoder.encode([fromRows(rows, fields, locatorOfRows('raw'))]), index));
  }
  const { rows: recordCount, size: fileSizeInBytes } = await writer.finish();
  await output.close();
  return {
    content: 'data',
    filePath,
    fileFormat: 'PARQUET',
    specId: table.spec().specId,
    partition: [],
    recordCount,
    fileSizeInBytes,
    ...entry,
  };
}

export async function commitRaw(table, added, change = {}) {
  const snapshotId = newSnapshotId();
  const operation = {
    apply: (draft) => produceSnapshot(draft, { snapshotId, operation: 'overwrite', added, ...change }),
  };
  return (await handleOf(table).commit(operation)).snapshot;
}

/** Runs `intercept(change, commit)` in place of each of the table's commits. */
export function interceptCommits(table, intercept) {
  const { store } = handleOf(table);
  const commit = store.commit.bind(store);
  store.commit = (change) => intercept(change, commit);
}

/** Lets `rival` commit just before the table's next commit is sent. */
export function raceOnce(table, rival) {
  let hasRaced = false;
  interceptCommits(table, async (change, commit) => {
    if (!hasRaced) {
      hasRaced = true;
      await rival();
    }
    return commit(change);
  });
}

/** As if the handle were in another process: the commits of the others do not wait for its own. */
export function isolate(table) {
  handleOf(table).queues = new CommitQueues();
  return table;
}
