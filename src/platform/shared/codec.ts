/** `lz4` is Parquet's old, Hadoop-framed form; `deflate` is Avro's, with no header. */
export type CodecName = 'uncompressed' | 'snappy' | 'gzip' | 'deflate' | 'brotli' | 'zstd' | 'lz4' | 'lz4_raw';

/** The most that one page or block may inflate to. */
export const MAX_BLOCK_SIZE = 2 ** 30;

export interface RawCompressor {
  compress(bytes: Uint8Array, level?: number): Uint8Array;
  /** Quicker, but the result is good only until the next call of any codec. */
  compressBriefly?(bytes: Uint8Array, level?: number): Uint8Array;
}

export interface RawDecompressor {
  /** `size` is that of the result, where it is known. */
  decompress(bytes: Uint8Array, size?: number): Uint8Array;
  /** Quicker, but the result is good only until the next call of any codec. */
  decompressBriefly?(bytes: Uint8Array, size: number): Uint8Array;
  /** Quicker still. It may write one byte too many, and declines whatever it does not plainly succeed at. */
  decompressAt?(bytes: Uint8Array, size: number, output: Uint8Array, at: number): boolean;
}
