/// <reference path="../shared/hyparquet-compressors.d.ts" />
import { decompressBrotli } from 'hyparquet-compressors/src/brotli.js';
import type { RawDecompressor } from '../shared/codec.js';

/** Only Parquet has brotli, and it always gives the size. */
export const decompressor: RawDecompressor = { decompress: (bytes, size = 0) => decompressBrotli(bytes, size) };
