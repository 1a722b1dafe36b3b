import { WASM } from '#wasm/zstd-decoder';
import type { RawDecompressor } from './codec.js';
import { wasmFactory } from './wasm.js';
import { type ZstdExports, ZstdHeap, zstdDecompressor } from './zstd-heap.js';

const instantiate = wasmFactory<ZstdExports>(WASM);

export const decompressor: RawDecompressor = zstdDecompressor(
  new ZstdHeap(() => instantiate({ env: { emscripten_notify_memory_growth() {} } })),
);
