import { type DeflateOptions, deflateSync, gzipSync } from 'fflate';
import type { RawCompressor } from '../shared/codec.js';

/** zlib's -1 means its default. */
function optionsFor(level = -1): DeflateOptions {
  return { level: (level < 0 ? 6 : Math.min(level, 9)) as DeflateOptions['level'] };
}

export const deflate: RawCompressor = { compress: (bytes, level) => deflateSync(bytes, optionsFor(level)) };

export const gzip: RawCompressor = { compress: (bytes, level) => gzipSync(bytes, { ...optionsFor(level), mtime: 0 }) };
