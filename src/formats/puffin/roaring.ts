// Roaring bitmaps in the portable 64-bit format: 32-bit bitmaps by high word, each of containers of 65,536 positions.
export { decodeRoaring64 } from './roaring-decode.js';
export { encodeRoaring64 } from './roaring-encode.js';
