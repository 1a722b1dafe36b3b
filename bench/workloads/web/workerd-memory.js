import assert from 'node:assert/strict';
import { watchIsolate } from '../../support/isolate-memory.js';
import { inWorkerd } from '../../support/runtimes.js';

const megabytes = (bytes) => (bytes / 1e6).toFixed(1);
const start = (context) => inWorkerd('stream-worker.js', 'icecore', context, { r2: ['LAKE'], d1: ['DB'] });
let reused;

const side = (workerFor) => ({
  async repeat(context) {
    const { input, time, weigh, note } = context;
    const { call, inspectorUrl } = await workerFor(context);
    const { result, heap, buffers, samples } = await time(() =>
      watchIsolate(inspectorUrl, () => call('appendAndScan', input.rows)),
    );
    const wasm = await call('wasmBytes');
    weigh(heap + buffers + wasm);
    note(`heap ${megabytes(heap)}, buffers ${megabytes(buffers)}, Wasm ${megabytes(wasm)} MB; ${samples} samples`);
    return result;
  },
});

export default {
  title: "The isolate's peak in a streamed append and scan of 2M rows in workerd",
  maxBytes: 100e6,
  repeats: 3,
  memory: false,
  prepare: ({ size }) => ({ rows: size(2_000_000) }),
  sides: {
    icecore: side(start),
    // One isolate for all the repeats, which each begin with the garbage of those before.
    'reused-isolate': side((context) => (reused ??= start(context))),
  },
  check: (result, { rows }) => assert.deepEqual(result, { scanned: rows, wrong: 0 }),
};
