import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { decodeDeletionVector, encodeDeletionVector } from '../../src/formats/puffin/deletion-vector.js';
import { decodeRoaring64, encodeRoaring64 } from '../../src/formats/puffin/roaring.js';
import { toHex } from '../../src/support/bytes.js';

const folder = new URL('../../../shared/corpus/puffin/', import.meta.url);
const samples = JSON.parse(readFileSync(new URL('expected.json', folder), 'utf8'));

function rangesOf(positions) {
  const ranges = [];
  for (const position of positions) {
    if (ranges.at(-1)?.[1] === position - 1) ranges.at(-1)[1] = position;
    else ranges.push([position, position]);
  }
  return ranges;
}

function checkDeletionVector(blob, { cardinality, ranges }) {
  const positions = decodeDeletionVector(blob, cardinality);
  expect(rangesOf(positions)).toEqual(ranges);
  expect(toHex(encodeDeletionVector(positions))).toBe(toHex(blob));
}

const checks = {
  'deletion-vector-blob': checkDeletionVector,
  roaring64(bytes, { cardinality, ranges }) {
    const positions = decodeRoaring64(bytes, cardinality);
    expect(rangesOf(positions)).toEqual(ranges);
    expect(decodeRoaring64(encodeRoaring64(positions))).toEqual(positions);
  },
  puffin(bytes, expected) {
    for (const [i, { type, offset, length }] of expected.footer.blobs.entries())
      if (type === 'deletion-vector-v1')
        checkDeletionVector(bytes.subarray(offset, offset + length), expected.blobs[i]);
  },
};

/** Of a Puffin file, only the deletion vectors are read. */
const isRead = ({ kind, footer }) =>
  kind !== 'puffin' || footer.blobs.some(({ type }) => type === 'deletion-vector-v1');

test.each(readdirSync(folder).filter((name) => name !== 'expected.json' && isRead(samples[name])))('%s', (name) => {
  checks[samples[name].kind](readFileSync(new URL(name, folder)), samples[name]);
});
