// The package's main file compiles WebAssembly from bytes as it loads, so its plain decoders are imported by path.
declare module 'hyparquet-compressors/src/lz4.js' {
  export function decompressLz4(input: Uint8Array, size: number): Uint8Array;
  export function decompressLz4Raw(input: Uint8Array, size: number): Uint8Array;
}

declare module 'hyparquet-compressors/src/brotli.js' {
  export function decompressBrotli(input: Uint8Array, size: number): Uint8Array;
}
