// These use a handle that Node does not document. If it changes, they must fail here rather than fall back unseen.
import zlib from 'node:zlib';
import { expect, test } from 'vitest';
import { deflateZstd, inflateSmallBlock, inflateZstd } from '../../src/platform/node/reused-streams.js';

const isKnownNode = /^(20|22|24)\./.test(process.versions.node);
const hasZstd = isKnownNode && typeof zlib.zstdCompressSync === 'function';
const texts = ['one '.repeat(300), 'two', 'three '.repeat(100)];
const textOf = (bytes) => bytes && Buffer.from(bytes).toString();

test('inflateSmallBlock keeps each result, and survives a damaged block', () => {
  const blocks = texts.map((text) => zlib.deflateRawSync(text));
  const first = inflateSmallBlock(blocks[0]);
  expect(inflateSmallBlock(Uint8Array.of(0xff, 0xff))).toBeUndefined();
  const results = [first, ...blocks.slice(1).map(inflateSmallBlock)];
  expect(results.map(textOf)).toEqual(texts.map((text) => (isKnownNode ? text : undefined)));
});

test.each(texts)(
  'deflateZstd and inflateZstd agree with the public functions, or decline without zstd (%#)',
  (text) => {
    const bytes = Buffer.from(text);
    const frame = deflateZstd(bytes, 1)?.slice();
    expect(frame && textOf(zlib.zstdDecompressSync(frame))).toBe(hasZstd ? text : undefined);
    expect(inflateZstd(frame ?? bytes, bytes.length + 1)).toBeUndefined();
    expect(textOf(inflateZstd(frame ?? bytes, bytes.length))).toBe(hasZstd ? text : undefined);
  },
);
