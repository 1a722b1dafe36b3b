import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { decodeDeletionVector, encodeDeletionVector } from '../../dist/formats/puffin/deletion-vector.js';
import { encodeFooterPayload } from '../../dist/formats/puffin/footer.js';
import { readPuffinBlob, readPuffinFooter } from '../../dist/formats/puffin/puffin.js';
import { decodeRoaring64, encodeRoaring64 } from '../../dist/formats/puffin/roaring.js';
import { decodeUtf8, toHex } from '../../dist/support/bytes.js';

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
  async puffin(bytes, expected) {
    const footer = readPuffinFooter(bytes);
    expect(JSON.parse(decodeUtf8(encodeFooterPayload(footer)))).toEqual(expected.footer);
    for (const [i, entry] of footer.blobs.entries()) {
      const blob = await readPuffinBlob(bytes, entry);
      expect(toHex(blob)).toBe(expected.blobs[i].hex);
      if (entry.type === 'deletion-vector-v1') checkDeletionVector(blob, expected.blobs[i]);
    }
  },
};

test.each(readdirSync(folder).filter((name) => name !== 'expected.json'))('%s', async (name) => {
  await checks[samples[name].kind](readFileSync(new URL(name, folder)), samples[name]);
});
