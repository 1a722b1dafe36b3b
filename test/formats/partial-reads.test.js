// Pages are narrowed to the wanted rows while they are decoded, so each way of asking is held against the values put in.
import { t } from 'icecore';
import { describe, expect, test } from 'vitest';
import { toValues } from '../../src/columns/convert/to-values.js';
import { ParquetFile } from '../../src/formats/parquet/reader.js';
import { LocalFileIO } from '../../src/platform/node/local-file-io.js';
import { seeded } from '../support/random.js';
import { newTable } from '../support/warehouse.js';

const ROWS = 5000;
const random = seeded(11);
const text = (longest) => 'é'.repeat(random.int(2)) + 'abcdefghij'.repeat(5).slice(0, random.int(longest));
const KINDS = [
  ['booleans', t.boolean(), () => random.chance(0.5)],
  ['few ints', t.int(), () => random.int(9)],
  ['unique longs', t.long(), () => BigInt(random.int(2 ** 32)) << 20n],
  ['decimals', t.decimal(12, 2), () => `-${1 + random.int(1e9)}.25`],
  ['wide decimals', t.decimal(30, 2), () => `${1 + random.int(50)}.75`],
  ['short codes', t.string(), () => text(7)],
  ['longer codes', t.string(), () => text(45)],
  ['unique strings', t.string(), () => `${random.int(1e9)}${text(20)}`],
  ['lists', t.list(t.int()), () => random.array(random.int(4), () => random.int(1e6))],
];

function runsOf(rows, share) {
  const kept = random.array(rows, (row) => row).filter((row) => row === 0 || random.chance(share));
  return { kept, runs: { bounds: Int32Array.from(kept.flatMap((row) => [row, row + 1])), length: kept.length } };
}

describe.each([0, 0.3, 0.999])('with %f of the values null', (nulls) => {
  test.each(KINDS)('any range of %s, and any rows of it, are those that were written', async (_, type, make) => {
    const values = random.array(ROWS, () => (random.chance(nulls) ? null : make()));
    const { table } = await newTable({ c: type.optional() }, { properties: { 'write.parquet.page-row-limit': 700 } });
    await table.append(values.map((c) => ({ c })));
    const [{ file }] = await table.scan().planFiles();
    const parquet = await ParquetFile.open(new LocalFileIO(), file.filePath);
    const read = async (start, end, runs) => {
      const { columns } = await parquet.read({ rowGroup: 0, start, end }, parquet.fields, {}, runs);
      return Array.from(toValues(columns[0], table.schema().fields[0].type));
    };
    const within = random
      .array(6, () => random.int(ROWS - 1))
      .map((start) => [start, start + 1 + random.int(ROWS - start)]);
    for (const [start, end] of [[0, ROWS], [699, 701], [700, 1400], [ROWS - 1, ROWS], ...within]) {
      expect(await read(start, end)).toEqual(values.slice(start, end));
      for (const share of [0.002, 0.04, 0.9]) {
        const { kept, runs } = runsOf(end - start, share);
        expect(await read(start, end, runs)).toEqual(kept.map((row) => values[start + row]));
      }
    }
  });
});
