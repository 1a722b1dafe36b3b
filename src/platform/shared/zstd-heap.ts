// Calls the reference zstd library, compiled to WebAssembly.
import { MEMORY } from '#platform';
import { copyOf, viewOf } from '../../support/bytes.js';
import { MAX_BLOCK_SIZE, type RawDecompressor } from './codec.js';
import type { WasmMemory } from './wasm.js';

/** Returns the size of its output, or an error's code below zero. */
type ZstdCall = (output: number, room: number, input: number, length: number) => number;

export interface ZstdExports {
  readonly memory: WasmMemory;
  malloc(size: number): number;
  free(address: number): void;
  readonly ZSTD_decompress: ZstdCall;
}

const OUTPUT_TOO_SMALL = -70;

export class ZstdHeap<Exports extends ZstdExports> {
  readonly #instantiate: () => Exports;
  /** An instance, and the block that holds its last input and output. */
  #last: { exports: Exports; block: number } | undefined;

  constructor(instantiate: () => Exports) {
    this.#instantiate = instantiate;
  }

  /** The output as a view that is good until the next call, or `undefined` if it needs more room. */
  run(input: Uint8Array, room: number, choose: (exports: Exports) => ZstdCall): Uint8Array | undefined {
    const { exports, block } = this.#last ?? { exports: this.#instantiate(), block: 0 };
    // An instance that traps is not used again.
    this.#last = undefined;
    exports.free(block);
    const start = exports.malloc(input.length + room + 1);
    if (start === 0) throw new Error(`there is no memory for ${room} bytes`);
    new Uint8Array(exports.memory.buffer).set(input, start);
    const size = choose(exports)(start + input.length, room, start, input.length);
    const output = size >= 0 ? new Uint8Array(exports.memory.buffer, start + input.length, size) : undefined;
    if (exports.memory.buffer.byteLength <= MEMORY.wasmInstance) this.#last = { exports, block: start };
    if (!output && size !== OUTPUT_TOO_SMALL) throw new Error(`zstd error ${-size}`);
    return output;
  }
}

export function zstdDecompressor<Exports extends ZstdExports>(heap: ZstdHeap<Exports>): RawDecompressor {
  const decompressBriefly = (bytes: Uint8Array, size?: number) => {
    const most = size ?? Math.min(MAX_BLOCK_SIZE, bytes.length * 2 ** 15);
    const stated = statedSize(bytes);
    if (stated > most) throw new Error(`it claims ${stated} bytes`);
    // A streamed frame does not state its size, so room is offered until it fits.
    for (let room = size ?? (stated || bytes.length * 8 + 4096); ; room *= 4) {
      const output = heap.run(bytes, Math.min(room, most), (exports) => exports.ZSTD_decompress);
      if (output) return output;
      if (room >= most) throw new Error(`it holds more than ${most} bytes`);
    }
  };
  return { decompressBriefly, decompress: (bytes, size) => copyOf(decompressBriefly(bytes, size)) };
}

/** The content size in a frame's header, or 0 if it has none. */
function statedSize(frame: Uint8Array): number {
  if (frame.length < 5 || viewOf(frame).getUint32(0, true) !== 0xfd2fb528) return 0;
  const isSingleSegment = (frame[4] >>> 5) & 1;
  const start = 6 - isSingleSegment + [0, 1, 2, 4][frame[4] & 3];
  const width = [isSingleSegment, 2, 4, 8][frame[4] >>> 6];
  return frame.subarray(start, start + width).reduceRight((sum, byte) => sum * 256 + byte, 0) + (width === 2 ? 256 : 0);
}
