import { Binary, Field, RecordBatch, Schema, Table, tableToIPC, vectorFromArray } from 'apache-arrow';
import { expect, test } from 'vitest';
import { exportBatches } from '../../src/apps/ingest/export/export-batches.js';
import { geoParquetShape, importedShape } from '../../src/apps/ingest/typed/shapes.js';
import { fromRows } from '../../src/columns/convert/from-values.js';
import { locatorOfRows } from '../../src/columns/convert/row-locator.js';
import { schema, t } from '../../src/spec/schema-builder.js';
import { typeToString } from '../../src/spec/types.js';
import { read } from './support.js';

const POINT = Uint8Array.from(Buffer.from('0101000000000000000000f03f0000000000000040', 'hex'));
const ALBERS = { name: 'Conus Albers', id: { authority: 'EPSG', code: 5070 } };

async function parquetOf(type, value = POINT) {
  const { fields } = schema({ shape: type });
  const chunks = [];
  for await (const chunk of exportBatches('parquet', fields, [
    fromRows([{ shape: value }], fields, locatorOfRows('test')),
  ]))
    chunks.push(chunk);
  return Buffer.concat(chunks);
}

test.each([
  [t.geometry(), 'geometry', POINT],
  [t.geometry('srid:5070'), 'geometry(srid:5070)', POINT],
  [t.geometry(JSON.stringify(ALBERS)), 'geometry(EPSG:5070)', POINT],
  [t.geography('EPSG:4269', 'karney'), 'geography(EPSG:4269, karney)', POINT],
  [t.list(t.geography()), 'list<geography>', [POINT]],
])('a Parquet column of shapes keeps its type: %#', async (type, name, shape) => {
  expect(await read(await parquetOf(type, shape))).toMatchObject({ types: { shape: name }, rows: [{ shape }] });
});

test('a reference system with no identifier is never taken for the default', async () => {
  expect(await read(await parquetOf(t.geometry('{"name":"local"}')))).toMatchObject({
    types: { shape: 'binary' },
    notices: expect.stringMatching(/no identifier/),
  });
});

test('shapes fit a column of bytes, or of the same reference system only', async () => {
  const file = await parquetOf(t.geometry('EPSG:5070'));
  const readInto = (type) => read(file, { into: schema({ shape: type }) });
  expect((await readInto(t.binary())).rows).toEqual([{ shape: POINT }]);
  expect((await readInto(t.geometry('srid:5070'))).rows).toEqual([{ shape: POINT }]);
  await expect(readInto(t.geometry())).rejects.toThrow('is geometry(EPSG:5070), but the table has geometry.');
});

test.each([
  [{}, 'geometry'],
  [{ crs: ALBERS }, 'geometry(EPSG:5070)'],
  [{ crs: { id: { authority: 'OGC', code: 'CRS84' } }, edges: 'spherical' }, 'geography'],
  [{ crs: null }, 'binary'],
])('a GeoParquet column with %j is %s', (column, name) => {
  const metadata = new Map([['geo', JSON.stringify({ columns: { shape: { encoding: 'WKB', ...column } } })]]);
  const type = importedShape(geoParquetShape(metadata, 'shape'), metadata, 'a.parquet', 'shape', { notice() {} });
  expect(typeToString(type)).toBe(name);
});

test('a GeoArrow column keeps its type', async () => {
  const extension = new Map([
    ['ARROW:extension:name', 'geoarrow.wkb'],
    ['ARROW:extension:metadata', JSON.stringify({ crs: ALBERS })],
  ]);
  const [{ data }] = new Table({ shape: vectorFromArray([POINT], new Binary()) }).batches;
  const batch = new RecordBatch(new Schema([new Field('shape', new Binary(), true, extension)]), data);
  expect((await read(tableToIPC(new Table(batch)))).types).toEqual({ shape: 'geometry(EPSG:5070)' });
});
