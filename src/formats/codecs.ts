import { openCompressor, openDecompressor } from '#platform/codecs';
import type { Kernels } from '../columns/vector/kernels.js';
import { type CodecName, MAX_BLOCK_SIZE, type RawCompressor, type RawDecompressor } from '../platform/shared/codec.js';
import { bytesOf } from '../support/bytes.js';
import { CorruptFileError, messageOf, UnsupportedFeatureError } from '../support/errors.js';

export { type CodecName, MAX_BLOCK_SIZE };

export type Compressor = Required<RawCompressor>;

/** Gives exactly `size` bytes, where that is known, or a `CorruptFileError`. */
export interface Decompressor extends Required<Omit<RawDecompressor, 'decompressAt'>> {
  /** Returns the address of the result. */
  decompressInto(bytes: Uint8Array, size: number, kernels: Kernels): number;
}

/** How far each format can expand at all. A damaged size beyond that must not become an allocation. */
const GREATEST_RATIO: Partial<Record<CodecName, number>> = { gzip: 1100, zstd: 2 ** 15, lz4: 256, lz4_raw: 256 };

// These hold no promises, as a Worker's request may not wait for another's.
const compressors = new Map<CodecName, Compressor>();
const decompressors = new Map<CodecName, Decompressor>();

const unchanged = (bytes: Uint8Array) => bytes;

export async function loadCompressor(name: CodecName): Promise<Compressor> {
  if (name === 'lz4' || name === 'lz4_raw')
    throw new UnsupportedFeatureError('LZ4 can be read but not written. Use zstd, snappy or gzip.');
  let compressor = compressors.get(name);
  if (!compressor) {
    const raw: RawCompressor = name === 'uncompressed' ? { compress: unchanged } : await openCompressor(name);
    const { compress, compressBriefly = compress } = raw;
    compressor = {
      compress: (bytes, level) => bytesOf(compress(bytes, level)),
      compressBriefly: (bytes, level) => bytesOf(compressBriefly(bytes, level)),
    };
    compressors.set(name, compressor);
  }
  return compressor;
}

export async function loadDecompressor(name: CodecName): Promise<Decompressor> {
  let decompressor = decompressors.get(name);
  if (!decompressor) {
    const raw: RawDecompressor = name === 'uncompressed' ? { decompress: unchanged } : await openDecompressor(name);
    const { decompress, decompressBriefly = decompress, decompressAt } = raw;
    decompressor = {
      decompress: (bytes, size) => checked(name, decompress, bytes, size),
      decompressBriefly: (bytes, size) => checked(name, decompressBriefly, bytes, size),
      decompressInto(bytes, size, kernels) {
        if (decompressAt && size > 0 && size <= mostBytesIn(name, bytes)) {
          const at = kernels.reserve(size);
          if (decompressAt(bytes, size, kernels.memory, at)) return at;
          kernels.top = at;
        }
        return kernels.put(checked(name, decompressBriefly, bytes, size));
      },
    };
    decompressors.set(name, decompressor);
  }
  return decompressor;
}

function mostBytesIn(name: CodecName, bytes: Uint8Array): number {
  return Math.min(MAX_BLOCK_SIZE, bytes.length * (GREATEST_RATIO[name] ?? MAX_BLOCK_SIZE));
}

function checked<Size extends number | undefined>(
  name: CodecName,
  decompress: (bytes: Uint8Array, size: Size) => Uint8Array,
  bytes: Uint8Array,
  size: Size,
): Uint8Array {
  if (size === 0) return new Uint8Array(0);
  let inflated: Uint8Array;
  try {
    if (size !== undefined && (size < 0 || size > mostBytesIn(name, bytes))) throw new Error(`it claims ${size} bytes`);
    inflated = decompress(bytes, size);
  } catch (error) {
    if (error instanceof UnsupportedFeatureError) throw error;
    throw new CorruptFileError(`a ${name} block does not decompress (${messageOf(error)})`);
  }
  if (size !== undefined && inflated.length !== size) {
    throw new CorruptFileError(`a ${name} block holds ${inflated.length} bytes instead of ${size}`);
  }
  return bytesOf(inflated);
}
