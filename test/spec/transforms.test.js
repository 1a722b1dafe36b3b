import { expect, test } from 'vitest';
import { transformVector } from '../../src/columns/compute/transform-vector.js';
import { datumAt, vectorOfDatums } from '../../src/columns/vector/datums.js';
import { parsePrimitiveType } from '../../src/spec/schema-json.js';
import { civilFromDays, daysFromCivil } from '../../src/spec/temporal.js';
import { applyTransform, bucketHash, exactResultType, parseTransform } from '../../src/spec/transforms.js';
import { toDatum } from '../../src/spec/values.js';

/** The result of one value, which the single-value and the column form must agree on. */
function transformed(name, typeName, value) {
  const [transform, type] = [parseTransform(name), parsePrimitiveType(typeName)];
  const datum = toDatum(type, value);
  const column = transformVector(transform, type, vectorOfDatums(type, [datum, null]));
  const result = applyTransform(transform, type, datum);
  const exact = exactResultType(transform, type);
  const widened = exact.kind === 'long' ? BigInt(result) : result;
  expect([0, 1].map((row) => datumAt(column, exact, row))).toEqual([widened, null]);
  return result;
}

test.each([
  ['int', 34, 2017239379],
  ['long', 34, 2017239379],
  ['decimal(4, 2)', '14.20', -500754589],
  ['date', '2017-11-16', -653330422],
  ['time', '22:31:08', -662762989],
  ['timestamp', '2017-11-16T22:31:08', -2047944441],
  ['timestamptz', '2017-11-16T14:31:08.000001-08:00', -1207196810],
  ['timestamp_ns', '2017-11-16T22:31:08.000001001', -1207196810],
  ['string', 'iceberg', 1210000089],
  ['uuid', 'f79c3e09-677c-4bbd-a479-3f349cb785e7', 1488055340],
  ['fixed[4]', Uint8Array.of(0, 1, 2, 3), -188683207],
  ['binary', Uint8Array.of(0, 1, 2, 3), -188683207],
])("the hash of a %s is the spec's", (typeName, value, hash) => {
  const type = parsePrimitiveType(typeName);
  expect(bucketHash(type, toDatum(type, value))).toBe(hash);
  expect(transformed('bucket[1000]', typeName, value)).toBe((hash & 0x7fffffff) % 1000);
});

test.each([
  ['truncate[10]', 'int', -1, -10],
  ['truncate[10]', 'long', -1, -10n],
  ['truncate[50]', 'decimal(9, 2)', '10.65', 1050n],
  ['truncate[2]', 'string', '😀😀😀', '😀😀'],
  ['truncate[1]', 'binary', Uint8Array.of(1, 2), Uint8Array.of(1)],
  ['year', 'date', '1969-12-31', -1],
  ['month', 'timestamp', '2026-08-03T00:00', 679],
  ['day', 'timestamp_ns', '1969-12-31T23:59:59.999999999', -1],
  ['hour', 'timestamp', '9999-12-31T23:59:59.999999', 70389527],
])('%s of a %s', (name, typeName, value, expected) => {
  expect(transformed(name, typeName, value)).toEqual(expected);
});

test("the calendar agrees with Date's", () => {
  for (let days = -800_000; days < 3_000_000; days += 997) {
    const date = new Date(days * 86_400_000);
    const civil = [date.getUTCFullYear(), date.getUTCMonth() + 1, date.getUTCDate()];
    expect([civilFromDays(days), daysFromCivil(...civil)]).toEqual([civil, days]);
  }
});
