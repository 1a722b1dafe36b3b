import zlib from 'node:zlib';
import { bytesOf, viewOf } from '../support/bytes.js';
import { CorruptFileError, messageOf, UnsupportedFeatureError } from '../support/errors.js';
import { deflateZstd, inflateSmallBlock, inflateZstd } from './reused-streams.js';

/** `lz4` is Parquet's old, Hadoop-framed form; `deflate` is Avro's, with no header. */
export type CodecName = 'uncompressed' | 'snappy' | 'gzip' | 'deflate' | 'brotli' | 'zstd' | 'lz4' | 'lz4_raw';

interface PlainCodec {
  compress(bytes: Uint8Array, level?: number): Uint8Array;
  /** Gives exactly `size` bytes, where that is known, or a `CorruptFileError`. */
  decompress(bytes: Uint8Array, size?: number): Uint8Array;
}

/** The `Briefly` forms are quicker, but their result is good only until the next call of either. */
export interface Codec extends PlainCodec {
  compressBriefly(bytes: Uint8Array, level?: number): Uint8Array;
  decompressBriefly(bytes: Uint8Array, size: number): Uint8Array;
}

/** The most that one page or block may inflate to. */
export const MAX_BLOCK_SIZE = 2 ** 30;

/** How far each format can expand at all. A damaged size beyond that must not become an allocation. */
const GREATEST_RATIO: Partial<Record<CodecName, number>> = { gzip: 1100, zstd: 2 ** 15, lz4: 256, lz4_raw: 256 };

const loaded = new Map<CodecName, Promise<Codec>>();

export function loadCodec(name: CodecName): Promise<Codec> {
  let codec = loaded.get(name);
  if (!codec) {
    codec = open(name).then((raw) => checked(name, raw));
    loaded.set(name, codec);
  }
  return codec;
}

function checked(name: CodecName, codec: PlainCodec): Codec {
  const plain: PlainCodec = {
    compress: (bytes, level) => bytesOf(codec.compress(bytes, level)),
    decompress(bytes, size) {
      if (size === 0) return new Uint8Array(0);
      let inflated: Uint8Array;
      try {
        const most = Math.min(MAX_BLOCK_SIZE, bytes.length * (GREATEST_RATIO[name] ?? MAX_BLOCK_SIZE));
        if (size !== undefined && (size < 0 || size > most)) throw new Error(`it claims ${size} bytes`);
        inflated = codec.decompress(bytes, size);
      } catch (error) {
        throw new CorruptFileError(`a ${name} block does not decompress (${messageOf(error)})`);
      }
      if (size !== undefined && inflated.length !== size) {
        throw new CorruptFileError(`a ${name} block holds ${inflated.length} bytes instead of ${size}`);
      }
      return bytesOf(inflated);
    },
  };
  if (name !== 'zstd') return { ...plain, compressBriefly: plain.compress, decompressBriefly: plain.decompress };
  return {
    ...plain,
    compressBriefly: (bytes, level = 1) => deflateZstd(bytes, level) ?? plain.compress(bytes, level),
    decompressBriefly: (bytes, size) => inflateZstd(bytes, size) ?? plain.decompress(bytes, size),
  };
}

/** One output chunk with a byte to spare lets zlib finish in a single call, with no copy. */
function sized(size: number | undefined): { chunkSize?: number; maxOutputLength: number } {
  if (size === undefined) return { maxOutputLength: MAX_BLOCK_SIZE };
  return { chunkSize: Math.max(size + 1, 64), maxOutputLength: size };
}

async function open(name: CodecName): Promise<PlainCodec> {
  switch (name) {
    case 'uncompressed':
      return { compress: (bytes) => bytes, decompress: (bytes) => bytes };
    case 'gzip':
      return {
        compress: (bytes, level) => zlib.gzipSync(bytes, { level }),
        decompress: (bytes, size) => zlib.gunzipSync(bytes, sized(size)),
      };
    case 'deflate':
      return {
        compress: (bytes, level) => zlib.deflateRawSync(bytes, { level }),
        decompress: (bytes, size) => inflateSmallBlock(bytes) ?? zlib.inflateRawSync(bytes, sized(size)),
      };
    case 'brotli':
      return {
        compress: (bytes, level = 1) =>
          zlib.brotliCompressSync(bytes, { params: { [zlib.constants.BROTLI_PARAM_QUALITY]: level } }),
        decompress: (bytes, size) => zlib.brotliDecompressSync(bytes, sized(size)),
      };
    case 'zstd':
      return typeof zlib.zstdCompressSync === 'function' ? nativeZstd() : portableZstd();
    case 'snappy':
      return snappy();
    default:
      return lz4(name);
  }
}

function nativeZstd(): PlainCodec {
  return {
    compress: (bytes, level = 1) =>
      zlib.zstdCompressSync(bytes, {
        chunkSize: bytes.length + (bytes.length >>> 7) + 512,
        pledgedSrcSize: bytes.length,
        params: { [zlib.constants.ZSTD_c_compressionLevel]: level },
      } as zlib.ZstdOptions),
    decompress: (bytes, size) => zlib.zstdDecompressSync(bytes, sized(size)),
  };
}

async function portableZstd(): Promise<PlainCodec> {
  const zstd = await import('@bokuweb/zstd-wasm');
  await zstd.init();
  return {
    compress: (bytes, level = 1) => zstd.compress(bytes, level),
    decompress(bytes, size) {
      // The library allocates what the frame states, and if that fails it writes over its own memory.
      const stated = statedZstdSize(bytes);
      if (stated > (size ?? Math.min(MAX_BLOCK_SIZE, bytes.length * 2 ** 15)))
        throw new Error(`it claims ${stated} bytes`);
      // A streamed frame does not state its size, so room is offered until it fits.
      for (let room = size ?? bytes.length * 8 + 4096; ; room *= 8) {
        try {
          return zstd.decompress(bytes, { defaultHeapSize: Math.min(room, MAX_BLOCK_SIZE) });
        } catch (error) {
          if (size !== undefined || room >= MAX_BLOCK_SIZE || !messageOf(error).endsWith('-70')) throw error;
        }
      }
    },
  };
}

/** The content size in a frame's header, or 0 if it has none. */
function statedZstdSize(frame: Uint8Array): number {
  if (frame.length < 5 || viewOf(frame).getUint32(0, true) !== 0xfd2fb528) return 0;
  const isSingleSegment = (frame[4] >>> 5) & 1;
  const start = 6 - isSingleSegment + [0, 1, 2, 4][frame[4] & 3];
  const width = [isSingleSegment, 2, 4, 8][frame[4] >>> 6];
  return frame.subarray(start, start + width).reduceRight((sum, byte) => sum * 256 + byte, 0) + (width === 2 ? 256 : 0);
}

async function snappy(): Promise<PlainCodec> {
  const { snappyCompressor, snappyUncompressor } = await import('hysnappy');
  let compress: ReturnType<typeof snappyCompressor> | undefined;
  const uncompress = snappyUncompressor();
  return {
    compress(bytes) {
      compress ??= snappyCompressor();
      return compress(bytes);
    },
    decompress(bytes) {
      let size = 0;
      for (let at = 0; at < 5; at++) {
        size += (bytes[at] & 127) * 128 ** at;
        if (bytes[at] < 128) break;
      }
      // Snappy's densest element copies 64 bytes for 3.
      if (size > bytes.length * 22) throw new Error(`it claims ${size} bytes`);
      return uncompress(bytes, size);
    },
  };
}

async function lz4(name: 'lz4' | 'lz4_raw'): Promise<PlainCodec> {
  const { decompressLz4, decompressLz4Raw } = await import('hyparquet-compressors');
  return {
    compress() {
      throw new UnsupportedFeatureError('LZ4 can be read but not written. Use zstd, snappy, gzip or brotli.');
    },
    decompress(bytes, size = 0) {
      const framed = name === 'lz4' && bytes.length >= 8 && viewOf(bytes).getUint32(0) <= size;
      return framed ? decompressLz4(bytes, size) : decompressLz4Raw(bytes, size);
    },
  };
}
