import { loadCatalog } from 'icecore';
import { expect, test } from 'vitest';
import * as wire from '../../src/catalog/rest/wire-updates.js';
import { parseJson } from '../../src/support/json.js';

const ID = '9223372036854775807';
const FILE = `"snapshot-id":${ID},"statistics-path":"s","file-size-in-bytes":1`;
const TERM = '"source-id":1,"transform":"identity"';

test.each([
  '"assign-uuid","uuid":"u"',
  '"upgrade-format-version","format-version":3',
  '"add-schema","schema":{"type":"struct","schema-id":1,"identifier-field-ids":[],"fields":[{"id":1,"name":"a","required":true,"type":"int"}]}',
  '"set-current-schema","schema-id":-1',
  '"remove-schemas","schema-ids":[1]',
  `"add-spec","spec":{"spec-id":1,"fields":[{${TERM},"field-id":1000,"name":"a"}]}`,
  '"set-default-spec","spec-id":1',
  '"remove-partition-specs","spec-ids":[1]',
  `"add-sort-order","sort-order":{"order-id":1,"fields":[{${TERM},"direction":"asc","null-order":"nulls-last"}]}`,
  '"set-default-sort-order","sort-order-id":1',
  `"add-snapshot","snapshot":{"snapshot-id":${ID},"sequence-number":1,"timestamp-ms":1,"manifest-list":"m","summary":{"operation":"append"}}`,
  `"remove-snapshots","snapshot-ids":[${ID}]`,
  `"set-snapshot-ref","ref-name":"a","type":"tag","snapshot-id":${ID},"max-ref-age-ms":5`,
  '"remove-snapshot-ref","ref-name":"a"',
  '"set-location","location":"l"',
  '"set-properties","updates":{"camelCase":"b"}',
  '"remove-properties","removals":["a"]',
  `"set-statistics","snapshot-id":${ID},"statistics":{${FILE}}`,
  `"remove-statistics","snapshot-id":${ID}`,
  `"set-partition-statistics","partition-statistics":{${FILE}}`,
  `"remove-partition-statistics","snapshot-id":${ID}`,
])('the update %s is written as it was read', (text) => {
  const json = parseJson(`{"action":${text}}`);
  expect(wire.updateToJson(wire.tableUpdateFromJson(json))).toEqual(json);
});

test.each([
  '"assert-create"',
  '"assert-table-uuid","uuid":"u"',
  `"assert-ref-snapshot-id","ref":"main","snapshot-id":${ID}`,
  '"assert-ref-snapshot-id","ref":"main","snapshot-id":null',
  '"assert-last-assigned-field-id","last-assigned-field-id":1',
  '"assert-current-schema-id","current-schema-id":1',
  '"assert-last-assigned-partition-id","last-assigned-partition-id":1',
  '"assert-default-spec-id","default-spec-id":1',
  '"assert-default-sort-order-id","default-sort-order-id":1',
])('the requirement %s is written as it was read', (text) => {
  const json = parseJson(`{"type":${text}}`);
  expect(wire.requirementToJson(wire.tableRequirementFromJson(json))).toEqual(json);
});

test('what is not supported is refused by name', async () => {
  expect(() => wire.tableUpdateFromJson({ action: 'add-encryption-key' })).toThrow(/add-encryption-key.*not supported/);
  expect(() => wire.viewUpdateFromJson({ action: 'add-spec' })).toThrow('"add-spec" is no update of a view');
  await expect(loadCatalog('c', { uri: 'mysql://u:p@127.0.0.1/db' })).rejects.toThrow('starts with "mysql:". It');
  await expect(loadCatalog('c', { type: 'hive' })).rejects.toThrow('"hive"');
});
