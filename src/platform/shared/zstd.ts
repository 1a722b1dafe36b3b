// The whole library. It is five times the size of the decoder alone.
import { WASM } from '#wasm/zstd';
import { copyOf } from '../../support/bytes.js';
import type { RawCompressor, RawDecompressor } from './codec.js';
import { growTo, type WasmMemory, wasmFactory } from './wasm.js';
import { type ZstdExports, ZstdHeap, zstdDecompressor } from './zstd-heap.js';

/** The module's names are minified. Its package's zstd.js tells which is which. */
interface MinifiedExports {
  readonly f: WasmMemory;
  g(): void;
  m(output: number, room: number, input: number, length: number, level: number): number;
  readonly r: ZstdExports['ZSTD_decompress'];
  readonly s: ZstdExports['malloc'];
  readonly t: ZstdExports['free'];
}

const instantiate = wasmFactory<MinifiedExports>(WASM);

function abort(): never {
  throw new Error('zstd gave up');
}

const heap = new ZstdHeap(() => {
  const resizeHeap = (size: number) => {
    growTo(exports.f, size >>> 0);
    return 1;
  };
  const exports = instantiate({ a: { a: abort, b: abort, c: abort, d: abort, e: resizeHeap } });
  const { f: memory, g: initialize, m: compress, r: ZSTD_decompress, s: malloc, t: free } = exports;
  initialize();
  return { memory, compress, ZSTD_decompress, malloc, free };
});

function compressBriefly(bytes: Uint8Array, level = 1): Uint8Array {
  const room = bytes.length + (bytes.length >>> 7) + 512;
  return (
    heap.run(
      bytes,
      room,
      (exports) =>
        (...places) =>
          exports.compress(...places, level),
    ) ?? abort()
  );
}

export const compressor: RawCompressor = {
  compressBriefly,
  compress: (bytes, level) => copyOf(compressBriefly(bytes, level)),
};

export const decompressor: RawDecompressor = zstdDecompressor(heap);
