import { t } from 'icecore';
import { expect, test } from 'vitest';
import { handleOf } from '../../src/api/internals.js';
import { writtenSchema } from '../../src/engine/metadata/prefixed-fixed.js';
import { openAvro } from '../../src/formats/avro/container.js';
import { newTable } from '../support/warehouse.js';

const PARTITION = [{ id: 1000, name: 'code', required: false, type: { kind: 'fixed', length: 3 } }];

async function manifestWith(type) {
  const { table } = await newTable({ code: type }, { partitionBy: ['code'] });
  await table.append([{ code: Uint8Array.of(6, 0xcd, 0xef) }]);
  const [{ path }] = await table.inspect.manifests();
  return openAvro(await handleOf(table).state.io.read(path));
}

test('a fixed partition value has a length before it only where Java wrote one', async () => {
  const [fixed, binary] = [await manifestWith(t.fixed(3)), await manifestWith(t.binary())];
  const fromJava = { schema: fixed.schema, header: () => '{}' };
  expect(writtenSchema({ ...binary, ...fromJava }, PARTITION)).toEqual(binary.schema);
  expect(writtenSchema({ ...fixed, ...fromJava }, PARTITION)).toBe(fixed.schema);
  expect(writtenSchema(fixed, PARTITION)).toBe(fixed.schema);
});
