// Both directions together take 4 kB.
import { MEMORY } from '#platform';
import { WASM as DECODER } from '#wasm/snappy-decoder';
import { WASM as ENCODER } from '#wasm/snappy-encoder';
import { copyOf } from '../../support/bytes.js';
import type { RawCompressor, RawDecompressor } from './codec.js';
import { growTo, type WasmMemory, wasmFactory } from './wasm.js';

type SnappyExports<Name extends string> = Record<Name, (input: number, length: number, output: number) => number> & {
  readonly memory: WasmMemory;
  readonly __heap_base: { readonly value: number };
};

/** The code moves whole words. */
const SLACK = 64;

/** The output is a view that is good until the next call. */
function caller<Name extends string>(source: object | string, name: Name) {
  const instantiate = wasmFactory<SnappyExports<Name>>(source);
  let kept: SnappyExports<Name> | undefined;
  return (input: Uint8Array, room: number): { status: number; output: Uint8Array } => {
    const exports = kept ?? instantiate();
    kept = undefined;
    const start = exports.__heap_base.value;
    const outputStart = start + input.length + SLACK;
    growTo(exports.memory, outputStart + room + SLACK);
    const { buffer } = exports.memory;
    new Uint8Array(buffer).set(input, start);
    const status = exports[name](start, input.length, outputStart);
    if (buffer.byteLength <= MEMORY.wasmInstance) kept = exports;
    if (status < 0) throw new Error(`snappy error ${-status}`);
    return { status, output: new Uint8Array(buffer, outputStart, room) };
  };
}

const encode = caller(ENCODER, 'compress');
const decode = caller(DECODER, 'uncompress');

export const compressor: RawCompressor = {
  compress(bytes) {
    const { status: size, output } = encode(bytes, bytes.length + Math.floor(bytes.length / 6) + 32);
    return copyOf(output.subarray(0, size));
  },
};

function decompressBriefly(bytes: Uint8Array): Uint8Array {
  let size = 0;
  for (let at = 0; at < 5; at++) {
    size += (bytes[at] & 127) * 128 ** at;
    if (bytes[at] < 128) break;
  }
  // Snappy's densest element copies 64 bytes for 3.
  if (size > bytes.length * 22) throw new Error(`it claims ${size} bytes`);
  const { status, output } = decode(bytes, size);
  if (status !== 0) throw new Error(`snappy error ${status}`);
  return output;
}

export const decompressor: RawDecompressor = {
  decompressBriefly,
  decompress: (bytes) => copyOf(decompressBriefly(bytes)),
};
