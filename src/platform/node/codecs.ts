import type { ZstdOptions } from 'node:zlib';
import { type CodecName, MAX_BLOCK_SIZE, type RawCompressor, type RawDecompressor } from '../shared/codec.js';
import { deflateBlock, deflateZstd, inflateSmallBlock, inflateZstd, inflateZstdAt } from './reused-streams.js';

const zlib = process.getBuiltinModule('node:zlib');

/** From Node 22.15. */
const HAS_ZSTD = typeof zlib.zstdCompressSync === 'function';

export async function openCompressor(
  name: Exclude<CodecName, 'uncompressed' | 'lz4' | 'lz4_raw'>,
): Promise<RawCompressor> {
  switch (name) {
    case 'gzip':
      return { compress: (bytes, level) => zlib.gzipSync(bytes, { level }) };
    case 'deflate':
      return {
        compress: deflate,
        compressBriefly: (bytes, level = 6) => deflateBlock(bytes, level) ?? deflate(bytes, level),
      };
    case 'brotli':
      return {
        compress: (bytes, level = 1) =>
          zlib.brotliCompressSync(bytes, { params: { [zlib.constants.BROTLI_PARAM_QUALITY]: level } }),
      };
    case 'zstd':
      if (!HAS_ZSTD) return (await import('../shared/zstd.js')).compressor;
      return {
        compress: compressZstd,
        compressBriefly: (bytes, level = 1) => deflateZstd(bytes, level) ?? compressZstd(bytes, level),
      };
    case 'snappy':
      return (await import('../shared/snappy.js')).compressor;
  }
}

export async function openDecompressor(name: Exclude<CodecName, 'uncompressed'>): Promise<RawDecompressor> {
  switch (name) {
    case 'gzip':
      return { decompress: (bytes, size) => zlib.gunzipSync(bytes, sized(size)) };
    case 'deflate':
      return { decompress: (bytes, size) => inflateSmallBlock(bytes) ?? zlib.inflateRawSync(bytes, sized(size)) };
    case 'brotli':
      return { decompress: (bytes, size) => zlib.brotliDecompressSync(bytes, sized(size)) };
    case 'zstd':
      if (!HAS_ZSTD) return (await import('../shared/zstd.js')).decompressor;
      return {
        decompress: decompressZstd,
        decompressBriefly: (bytes, size) => inflateZstd(bytes, size) ?? decompressZstd(bytes, size),
        decompressAt: inflateZstdAt,
      };
    case 'snappy':
      return (await import('../shared/snappy.js')).decompressor;
    default:
      return (await import('../shared/lz4.js')).lz4Decompressor(name);
  }
}

/** One output chunk with a byte to spare lets zlib finish in a single call, with no copy. */
function sized(size: number | undefined): { chunkSize?: number; maxOutputLength: number } {
  if (size === undefined) return { maxOutputLength: MAX_BLOCK_SIZE };
  return { chunkSize: Math.max(size + 1, 64), maxOutputLength: size };
}

function deflate(bytes: Uint8Array, level?: number): Uint8Array {
  return zlib.deflateRawSync(bytes, { level });
}

function compressZstd(bytes: Uint8Array, level = 1): Uint8Array {
  return zlib.zstdCompressSync(bytes, {
    chunkSize: bytes.length + (bytes.length >>> 7) + 512,
    pledgedSrcSize: bytes.length,
    params: { [zlib.constants.ZSTD_c_compressionLevel]: level },
  } as ZstdOptions);
}

function decompressZstd(bytes: Uint8Array, size?: number): Uint8Array {
  return zlib.zstdDecompressSync(bytes, sized(size));
}
