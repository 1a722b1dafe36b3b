import fc from 'fast-check';
import { expect, test } from 'vitest';
import * as node from '../../src/platform/node/bytes.js';
import * as web from '../../src/platform/web/bytes.js';

const unit = fc.oneof(
  fc.constantFrom('a', '\0', '\x7f', 'é', '\u07ff', '\u0800', '\ufeff', '\ufffd', '\ud83d', '\ude00', '😀'),
  fc.nat(0xffff).map((code) => String.fromCharCode(code)),
);
const text = fc.oneof(fc.string({ unit, maxLength: 50, size: 'max' }), fc.string({ maxLength: 80, size: 'max' }));
const edgeByte = fc.constantFrom(0x41, 0x80, 0x9f, 0xa0, 0xbb, 0xbf, 0xc0, 0xc2, 0xe0, 0xed, 0xef, 0xf0, 0xf4, 0xff);
const bytes = fc.oneof(
  text.map(node.encodeUtf8),
  fc.uint8Array({ maxLength: 80, size: 'max' }),
  fc.array(edgeByte, { maxLength: 5 }).map((values) => Uint8Array.from(values)),
);
const among = (characters) => fc.string({ unit: fc.constantFrom(...characters), maxLength: 20, size: 'max' });

function written(side, value) {
  const target = new Uint8Array(side.utf8Length(value) + 4);
  side.writeUtf8(value, target, 2, target.length - 4);
  return target;
}

test('both sides have the same exports', () => {
  expect(Object.keys(web).sort()).toEqual(Object.keys(node).sort());
});

test.each([
  ['utf8Length', text],
  ['encodeUtf8', text],
  ['writeUtf8', text, written],
  ['decodeUtf8', bytes],
  ['utf8Between', bytes, (side, value) => side.utf8Between(side.textBytes(value), value.length >>> 3, value.length)],
  ['isAscii', bytes],
  ['isUtf8', bytes],
  ['toHex', bytes],
  ['fromHex', among('0123456789abcdefABCDEFg')],
  ['toBase64', bytes],
  ['fromBase64', fc.oneof(bytes.map(node.toBase64), among('ABab01+/-_ \n'))],
  ['crc32', bytes, (side, value) => side.crc32(value.subarray(3), side.crc32(value.subarray(0, 3)))],
])('%s gives on the web what it gives on Node', (name, input, call = (side, value) => side[name](value)) => {
  const property = fc.property(input, (value) => {
    expect(call(web, value)).toEqual(call(node, value));
  });
  fc.assert(property, { seed: 1, numRuns: 1500 });
});

test('a byte order mark stays', () => {
  expect(web.decodeUtf8(Uint8Array.of(0xef, 0xbb, 0xbf, 0x61))).toBe('\ufeffa');
});
