import assert from 'node:assert/strict';
import { watchIsolate } from '../../support/isolate-memory.js';
import { inWorkerd } from '../../support/runtimes.js';

const megabytes = (bytes) => (bytes / 1e6).toFixed(1);
let worker;

export default {
  title: "The isolate's peak in a streamed append and scan of 2M rows in workerd",
  maxBytes: 100e6,
  repeats: 3,
  memory: false,
  prepare: ({ size }) => ({ rows: size(2_000_000) }),
  sides: {
    icecore: {
      async repeat(context) {
        const { input, time, weigh, note } = context;
        worker ??= await inWorkerd('stream-worker.js', 'icecore', context, { r2: ['LAKE'], d1: ['DB'] });
        const { result, heap, buffers, samples } = await time(() =>
          watchIsolate(worker.inspectorUrl, () => worker.call('appendAndScan', input.rows)),
        );
        const wasm = await worker.call('wasmBytes');
        weigh(heap + buffers + wasm);
        note(`heap ${megabytes(heap)}, buffers ${megabytes(buffers)}, Wasm ${megabytes(wasm)} MB; ${samples} samples`);
        return result;
      },
    },
  },
  check: (result, { rows }) => assert.deepEqual(result, { scanned: rows, wrong: 0 }),
};
