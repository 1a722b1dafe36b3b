import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Variant } from '../../src/spec/variant/variant.js';
import { CorruptFileError, IcebergError, InvalidDataError, UnsupportedFeatureError } from '../../src/support/errors.js';

const hex = (text) => Uint8Array.from(Buffer.from(text.replaceAll(' ', ''), 'hex'));
const variantOf = (value, metadata = '010000') => new Variant(hex(metadata), hex(value));
const nested = (depth) => Array.from({ length: depth }).reduce((inner) => [inner], 1);

const values = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 4 },
    fc.constantFrom(null, true, false),
    fc.oneof(fc.integer(), fc.maxSafeInteger(), fc.double()),
    fc.bigInt(2n ** 53n, 2n ** 63n - 1n),
    fc.string({ unit: 'binary', maxLength: 40, size: 'max' }),
    fc.uint8Array(),
    fc.array(tie('value'), { maxLength: 5 }),
    fc.dictionary(fc.string({ unit: 'binary' }), tie('value'), { maxKeys: 5, noNullPrototype: true }),
  ),
})).value;

describe('decoding', () => {
  test.each([
    ['00', null, 'null'],
    ['04', true, 'true'],
    ['08', false, 'false'],
    ['0c ff', -1, '-1'],
    ['10 0080', -32768, '-32768'],
    ['14 40e20100', 123456, '123456'],
    ['18 0100000000000000', 1, '1'],
    ['18 ffffffffffffff7f', 2n ** 63n - 1n, '9223372036854775807'],
    ['1c 0000000000000080', -0, '-0.0'],
    ['1c 000000000000f87f', Number.NaN, '"NaN"'],
    ['20 02 ce040000', '12.30', '12.30'],
    ['24 03 ffffffffffffffff', '-0.001', '-0.001'],
    ['28 01 0000000000000000ffffffffffffffff', '-1844674407370955161.6', '-1844674407370955161.6'],
    ['2c ffffffff', '1969-12-31'],
    ['30 ffffffffffffffff', '1969-12-31T23:59:59.999999+00:00'],
    ['34 0100000000000000', '1970-01-01T00:00:00.000001'],
    ['38 0000c03f', 1.5, '1.5'],
    ['3c 02000000 00ff', Uint8Array.of(0, 255), '"AP8="'],
    ['40 02000000 c3a9', 'é'],
    ['0d efbbbf', '\ufeff'],
    ['44 0100000000000000', '00:00:00.000001'],
    ['48 0100000000000000', '1970-01-01T00:00:00.000000001+00:00'],
    ['4c 0100000000000000', '1970-01-01T00:00:00.000000001'],
    ['50 f24f9b6481fa49d1b74e8c09a6e31c56', 'f24f9b64-81fa-49d1-b74e-8c09a6e31c56'],
  ])('primitive %s', (bytes, value, json = `"${value}"`) => {
    const variant = variantOf(bytes);
    expect(variant.toJS()).toEqual(value);
    expect(variant.toJsonText()).toBe(json);
    expect(Variant.from([variant]).toJsonText()).toBe(`[${json}]`);
  });

  test('the values of an object may be in any order', () => {
    expect(variantOf('02 02 0100 020004 0c02 0c01', '01 02 000102 6261').toJsonText()).toBe('{"a":1,"b":2}');
  });

  test('JSON.stringify loses nothing', () => {
    const variant = Variant.from([2n ** 60n, Uint8Array.of(1), -Infinity]);
    expect(JSON.stringify(variant)).toBe('["1152921504606846976","AQ==","-Infinity"]');
  });

  test.each([
    ['nothing', ''],
    ['a short integer', '14 00'],
    ['a huge count', '13 ffffffff 00'],
    ['a huge string', '40 ffffffff'],
    ['bad UTF-8', '05 ff'],
    ['an unknown field', '02 01 00 0001 00'],
    ['a repeated field', '02 02 0001 000102 00 00', '01 02 000102 6161'],
    ['values that share bytes', '03 02 000002 0c01'],
    ['a huge dictionary', '00', 'c1 ffffffff'],
  ])('refuses %s', (_, value, metadata) => {
    expect(() => variantOf(value, metadata).toJS()).toThrow(CorruptFileError);
  });

  test('refuses nesting that would overflow the stack', () => {
    const depth = 50_000;
    const value = Buffer.alloc(depth * 10 + 1);
    for (let level = 0; level < depth; level++) {
      value.set([0x0f, 1], level * 10);
      value.writeUInt32LE((depth - level - 1) * 10 + 1, level * 10 + 6);
    }
    expect(() => new Variant(hex('010000'), value).toJS()).toThrow(/nested more than 1000/);
  });

  test('a newer version or type is unsupported, not damaged', () => {
    expect(() => variantOf('00', '020000').toJS()).toThrow(UnsupportedFeatureError);
    expect(() => variantOf('54').toJS()).toThrow(UnsupportedFeatureError);
  });

  test('a changed byte gives JSON or one of our errors', () => {
    const property = fc.property(
      values,
      fc.nat(),
      fc.nat(255),
      fc.constantFrom('metadata', 'value'),
      (value, at, byte, part) => {
        const variant = Variant.from(value);
        variant[part][at % variant[part].length] = byte;
        try {
          JSON.parse(variant.toJsonText());
        } catch (error) {
          expect(error).toBeInstanceOf(IcebergError);
        }
      },
    );
    fc.assert(property, { seed: 1, numRuns: 2000 });
  });
});

describe('encoding', () => {
  test('values come back, also from within another variant', () => {
    const property = fc.property(values, (value) => {
      expect(Variant.from(value).toJS()).toEqual(value);
      expect(Variant.from({ other: 1, inner: Variant.from(value) }).toJS()).toEqual({ other: 1, inner: value });
    });
    fc.assert(property, { seed: 2, numRuns: 500 });
  });

  test('gives the bytes of the spec', () => {
    expect(Variant.from({ b: [300], a: 'x', c: undefined })).toEqual(
      variantOf('02 02 0001 000209 0578 03 01 0003 102c01', '01 02 000102 6162'),
    );
  });

  test('orders fields by UTF-8 bytes', () => {
    expect(Variant.from({ '😀': 1, '\uffff': 2, 10: 3, 9: 4 }).toJsonText()).toBe('{"10":3,"9":4,"\uffff":2,"😀":1}');
  });

  test('widens counts, ids and offsets', () => {
    const wide = Object.fromEntries(Array.from({ length: 70_000 }, (_, i) => [`k${i}`, i]));
    const value = [wide, Array(256).fill('x'.repeat(64))];
    expect(Variant.from(value).toJS()).toEqual(value);
  });

  test('stores dates and large integers exactly', () => {
    expect(Variant.from([new Date(-1), 1n - 10n ** 38n]).toJsonText()).toBe(
      `["1969-12-31T23:59:59.999000+00:00",-${'9'.repeat(38)}]`,
    );
  });

  test('__proto__ is an ordinary key', () => {
    const object = Variant.from(JSON.parse('{"__proto__":{"a":1}}')).toJS();
    expect(Object.entries(object)).toEqual([['__proto__', { a: 1 }]]);
    expect(object.a).toBeUndefined();
  });

  test('allows 1000 levels, and a value used twice', () => {
    expect(Variant.from(nested(1000)).toJsonText()).toBe(JSON.stringify(nested(1000)));
    expect(Variant.from(Array(2).fill({})).toJS()).toEqual([{}, {}]);
  });

  test('refuses what it cannot store exactly, and says where', () => {
    const cycle = {};
    cycle.self = [cycle];
    const refused = [
      cycle,
      () => 1,
      Symbol(),
      undefined,
      Array(1),
      '\ud800',
      { '\udc00': 1 },
      10n ** 38n,
      nested(1001),
    ];
    refused.push(new Date(Number.NaN), new Set(), new Map([[1, 2]]), [Variant.from(nested(1000))]);
    for (const value of refused) expect(() => Variant.from(value)).toThrow(InvalidDataError);
    expect(() => Variant.from({ a: [1, undefined] })).toThrow('undefined (at $["a"][1])');
  });
});
