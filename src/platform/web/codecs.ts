// Each codec is loaded when it is first needed, and a reader loads no large compressor.
import { UnsupportedFeatureError } from '../../support/errors.js';
import type { CodecName, RawCompressor, RawDecompressor } from '../shared/codec.js';

export async function openCompressor(
  name: Exclude<CodecName, 'uncompressed' | 'lz4' | 'lz4_raw'>,
): Promise<RawCompressor> {
  switch (name) {
    case 'gzip':
    case 'deflate':
      return (await import('./deflate.js'))[name];
    case 'brotli':
      throw new UnsupportedFeatureError(
        'In Workers and browsers, brotli can be read but not written. Use zstd, snappy or gzip.',
      );
    case 'zstd':
      return (await import('../shared/zstd.js')).compressor;
    case 'snappy':
      return (await import('../shared/snappy.js')).compressor;
  }
}

export async function openDecompressor(name: Exclude<CodecName, 'uncompressed'>): Promise<RawDecompressor> {
  switch (name) {
    case 'gzip':
    case 'deflate':
      return (await import('./inflate.js'))[name];
    case 'brotli':
      return (await import('./brotli.js')).decompressor;
    case 'zstd':
      return (await import('../shared/zstd-decoder.js')).decompressor;
    case 'snappy':
      return (await import('../shared/snappy.js')).decompressor;
    default:
      return (await import('../shared/lz4.js')).lz4Decompressor(name);
  }
}
