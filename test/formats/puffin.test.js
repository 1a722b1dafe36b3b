import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { decompressLz4Frame } from '../../src/formats/lz4-frame.js';
import {
  decodeDeletionVector,
  encodeDeletionVector,
  writeDeletionVectors,
} from '../../src/formats/puffin/deletion-vector.js';
import { decodeRoaring64, encodeRoaring64 } from '../../src/formats/puffin/roaring.js';
import { ByteWriter } from '../../src/support/byte-writer.js';
import { decodeUtf8, toHex } from '../../src/support/bytes.js';
import { CorruptFileError, UnsupportedFeatureError, ValidationError } from '../../src/support/errors.js';
import { puffinFooterOf } from '../support/puffin-footer.js';

const range = (start, length, step = 1) => Array.from({ length }, (_, i) => start + i * step);
const changed = (bytes, at, mask) => bytes.map((byte, i) => (i === at ? byte ^ mask : byte));

describe('Roaring bitmaps', () => {
  const positions = [1, 5, ...range(70_000, 100), 131_072, 200_000, 2 ** 32 + 3, 2 ** 52];

  test('match CRoaring', () => {
    const expected =
      '0300000000000000000000003b300300020000010001006300020000000300000025000000290000002f00000031000000010005000100701163000000400d010000003a3000000100000000000000100000000300000010003a3000000100000000000000100000000000';
    expect(toHex(encodeRoaring64(positions))).toBe(expected);
    expect([...decodeRoaring64(Buffer.from(expected, 'hex'))]).toEqual(positions);
  });

  test('keep any set of positions', () => {
    const stretch = fc
      .tuple(
        fc.constantFrom(0, 2 ** 31 - 70_000, 2 ** 32 - 70_000, 2 ** 53 - 2 ** 21),
        fc.nat(300_000),
        fc.oneof(fc.nat(10), fc.constantFrom(4096, 4097, 9000)),
        fc.constantFrom(1, 2, 7, 100),
      )
      .map(([base, start, length, step]) => range(base + start, length, step));
    const property = fc.property(fc.array(stretch, { maxLength: 6 }), (stretches) => {
      const sorted = Float64Array.from(new Set(stretches.flat())).sort();
      expect(decodeRoaring64(encodeRoaring64(sorted)).join()).toBe(sorted.join());
    });
    fc.assert(property, { seed: 1, numRuns: 60 });
  });

  test.each([
    ['an array', range(0, 100, 2), 28 + 200],
    ['a bitset', range(0, 30_000, 2), 28 + 8192],
    ['a run', range(0, 65_536), 21 + 6],
  ])('use %s where it is smallest', (_, positions, size) => {
    expect(encodeRoaring64(positions)).toHaveLength(size);
  });

  test('refuse positions that are not ascending whole numbers', () => {
    for (const bad of [[1, 1], [2, 1], [70_000, 1], [-1], [0.5], [1, Number.NaN], [2 ** 53]]) {
      expect(() => encodeRoaring64(bad)).toThrow(ValidationError);
    }
  });

  test('decode to ascending positions or fail, whichever bit is changed', () => {
    const bytes = encodeRoaring64(positions);
    for (let bit = 0; bit < bytes.length * 8; bit++) {
      expect(() => decodeRoaring64(bytes.subarray(0, bit >>> 3))).toThrow(CorruptFileError);
      let decoded;
      try {
        decoded = decodeRoaring64(changed(bytes, bit >>> 3, 1 << (bit & 7)));
      } catch (error) {
        expect(error).toBeInstanceOf(CorruptFileError);
        continue;
      }
      expect(decoded).toEqual(Float64Array.from(new Set(decoded)).sort());
    }
  });

  test('are counted before they are expanded', () => {
    const out = new ByteWriter();
    for (const word of [1, 0, 0, 12347 | (65_535 << 16)]) out.int32(word);
    out.raw(new Uint8Array(8192).fill(255));
    for (let key = 0; key < 65_536; key++) out.int32(key | (65_535 << 16));
    out.raw(new Uint8Array(4 * 65_536));
    for (let key = 0; key < 65_536; key++) out.raw(Uint8Array.of(1, 0, 0, 0, 255, 255));
    expect(() => decodeRoaring64(out.finish(), 5)).toThrow('holds 4294967296 positions instead of 5');
    expect(() => decodeRoaring64(out.finish())).toThrow(UnsupportedFeatureError);
  });
});

describe('deletion vectors', () => {
  test('notice every changed byte, a wrong length and a wrong count', () => {
    const blob = encodeDeletionVector([1, 3, 5]);
    for (let at = 0; at < blob.length; at++) {
      expect(() => decodeDeletionVector(changed(blob, at, 1))).toThrow(CorruptFileError);
      expect(() => decodeDeletionVector(blob.subarray(0, at))).toThrow(CorruptFileError);
    }
    expect(() => decodeDeletionVector(blob, 4)).toThrow(CorruptFileError);
  });

  test('are written as the spec describes them', () => {
    const vectors = [
      { referencedDataFile: 's3://b/"é".parquet', positions: [0, 7] },
      { referencedDataFile: 's3://b/2.parquet', positions: [] },
    ];
    const { bytes, blobs } = writeDeletionVectors(vectors);
    const footer = puffinFooterOf(bytes);
    for (const [i, { referencedDataFile, positions }] of vectors.entries()) {
      const { offset, length } = blobs[i];
      expect([...decodeDeletionVector(bytes.subarray(offset, offset + length), positions.length)]).toEqual(positions);
      expect(footer.blobs[i]).toEqual({
        type: 'deletion-vector-v1',
        fields: [2147483645],
        'snapshot-id': -1,
        'sequence-number': -1,
        offset,
        length,
        properties: { 'referenced-data-file': referencedDataFile, cardinality: `${positions.length}` },
      });
    }
  });
});

describe('LZ4 frames', () => {
  test('reads linked blocks from liblz4', () => {
    const frame = Buffer.from(
      `04224d184040c0110100007f70756666696e200700${'ff'.repeat(256)}e150696e2070751b0000000ffe${'ff'.repeat(18)}69506666696e2000000000`,
      'hex',
    );
    expect(decodeUtf8(decompressLz4Frame(frame))).toBe('puffin '.repeat(10_000));
  });

  test('notice every changed byte', () => {
    const frame = Buffer.from(
      '04224d186c40bc02000000000000d0130000007f70756666696e200700ffff9f506666696e200000000058b499b0',
      'hex',
    );
    expect(decodeUtf8(decompressLz4Frame(frame))).toBe('puffin '.repeat(100));
    for (let at = 0; at < frame.length; at++) {
      expect(() => decompressLz4Frame(changed(frame, at, 64))).toThrow(CorruptFileError);
    }
  });
});
