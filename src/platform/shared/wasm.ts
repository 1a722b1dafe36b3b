import { fromBase64 } from '#platform';
import { messageOf, UnsupportedFeatureError } from '../../support/errors.js';

export interface WasmMemory {
  readonly buffer: ArrayBuffer;
  grow(pages: number): void;
}

declare const WebAssembly: {
  Module: new (bytes: Uint8Array) => object;
  Instance: new (module: object, imports?: object) => { exports: unknown };
};

/**
 * Makes instances of a compiled module, or of one in base64. That is synchronous, so no promise is shared between a
 * Worker's requests. Chrome, from version 115, allows it for up to 8 MB.
 */
export function wasmFactory<Exports>(source: object | string): (imports?: object) => Exports {
  let module = typeof source === 'string' ? undefined : source;
  return (imports) => {
    try {
      module ??= new WebAssembly.Module(fromBase64(source as string));
      return new WebAssembly.Instance(module, imports).exports as Exports;
    } catch (cause) {
      throw new UnsupportedFeatureError(
        `This runtime refuses WebAssembly, which Parquet needs (${messageOf(cause)}). In a page, add 'wasm-unsafe-eval' ` +
          'to the script-src policy. For a Worker, bundle with the "workerd" condition, as Wrangler does.',
        { cause },
      );
    }
  };
}

/** Views that were made before it may be detached. */
export function growTo(memory: WasmMemory, size: number): void {
  if (size > memory.buffer.byteLength) memory.grow(Math.ceil((size - memory.buffer.byteLength) / 2 ** 16));
}
