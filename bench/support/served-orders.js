// Orders that PyIceberg wrote with zstd. The table's own paths are on 127.0.0.1, so that no reader has to relocate them.
import assert from 'node:assert/strict';
import { rmSync } from 'node:fs';
import { scratchFolder } from '../../test/interop/servers/launch.js';
import { digestsOf } from '../web/digests.js';
import { serveFolder } from './file-server.js';
import { arrowFile } from './inputs.js';
import { referee } from './referee.js';
import { readArrow } from './tables.js';

/** Gives `{ metadataUrl, digests }`. */
export async function serveOrders(count, defer) {
  const source = await arrowFile('orders', count);
  const folder = scratchFolder('bench-served');
  defer(() => rmSync(folder, { recursive: true }));
  const { url, stop } = await serveFolder(folder);
  defer(stop);
  const metadataUrl = await referee.run('import http_paths; http_paths.write(folder, url, source)', {
    folder,
    url,
    source,
  });
  return { metadataUrl, digests: await digestsOf(ordersIn(await readArrow(source))) };
}

function ordersIn({ batches }) {
  return batches.flatMap((batch) => {
    const microseconds = batch.getChild('order_ts').data[0].values;
    return batch.toArray().map((row, index) => {
      const date = new Date(Number(microseconds[index] / 1000n));
      date.subMillisecondNanoseconds = Number(microseconds[index] % 1000n) * 1000;
      return { ...row.toJSON(), order_ts: date };
    });
  });
}

/** icebird drops what is below a millisecond. */
export function expectOrders({ reader, digests }, input) {
  const excused = reader === 'icebird' && { nanoseconds: digests.nanoseconds };
  assert.deepEqual(digests, { ...input.digests, ...excused });
}
