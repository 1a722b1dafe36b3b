/// <reference path="./hyparquet-compressors.d.ts" />
import { decompressLz4, decompressLz4Raw } from 'hyparquet-compressors/src/lz4.js';
import { viewOf } from '../../support/bytes.js';
import type { RawDecompressor } from './codec.js';

export function lz4Decompressor(name: 'lz4' | 'lz4_raw'): RawDecompressor {
  return {
    decompress(bytes, size = 0) {
      const isFramed = name === 'lz4' && bytes.length >= 8 && viewOf(bytes).getUint32(0) <= size;
      return isFramed ? decompressLz4(bytes, size) : decompressLz4Raw(bytes, size);
    },
  };
}
