// Metadata as icecore 0.1.0 could write it, and Java cannot load. Each case edits the JSON of a sound table.
import { readFileSync, writeFileSync } from 'node:fs';
import { schema, t } from 'icecore';
import { parseJson, stringifyJson } from '../../src/support/json.js';

const addField = (json, field) => {
  const id = ++json['last-column-id'];
  json.schemas[0].fields.push({ id, required: false, ...field });
};
const withDefault = (type, value) => (json) =>
  addField(json, { name: 'x', type, 'initial-default': value, 'write-default': value });

/** `prepare` is what the user must do first, where mending alone would change what the table means. */
export const UNLOADABLE = {
  'a whole double default': { edit: withDefault('double', 0) },
  'a float default of 21 digits': { edit: withDefault('float', 10n ** 20n) },
  'a decimal default of another scale': { edit: withDefault('decimal(9, 2)', '1.5') },
  'a timestamp default with an offset': { edit: withDefault('timestamptz', '2020-01-01 10:00:00+01:00') },
  'a column named as a field of an earlier spec': {
    edit(json) {
      addField(json, { name: 'id_bucket', type: 'int' });
      json['partition-specs'].push({ 'spec-id': 1, fields: [] });
      json['default-spec-id'] = 1;
    },
  },
  'a column named as a void partition field': {
    edit(json) {
      addField(json, { name: 'id_bucket', type: 'int' });
      const [field] = json['partition-specs'][0].fields;
      json['partition-specs'].push({ 'spec-id': 1, fields: [{ ...field, transform: 'void' }] });
      json['default-spec-id'] = 1;
    },
  },
  'a tag with the settings of a branch': {
    edit(json) {
      json.refs.v1 = { ...json.refs.main, type: 'tag', 'min-snapshots-to-keep': 2, 'max-ref-age-ms': 0 };
    },
  },
  'spaces around a number': {
    edit(json) {
      json.properties['read.split.target-size'] = ' 1000000 ';
    },
  },
  'two fields of one dotted name': {
    edit: (json) => addField(json, { name: 'point.y', type: 'int' }),
    prepare: (table) => table.updateSchema().renameColumn(['point.y'], 'height').commit(),
  },
  'an unknown algorithm': {
    edit: (json) => addField(json, { name: 'x', type: 'geography(OGC:CRS84, flat)' }),
    prepare: (table) => table.updateSchema().deleteColumn('x').commit(),
  },
  'a write default of another type': {
    edit: (json) => addField(json, { name: 'x', type: 'binary', 'write-default': '00f' }),
    prepare: (table) => table.updateSchema().setDefaultValue('x', null).commit(),
  },
  'a sort order that voids a struct': {
    edit(json) {
      const field = { 'source-id': 2, transform: 'void', direction: 'asc', 'null-order': 'nulls-first' };
      json['sort-orders'].push({ 'order-id': 1, fields: [field] });
      json['default-sort-order-id'] = 1;
    },
    prepare: (table) => table.updateSortOrder().commit(),
  },
  'a default for a list': {
    edit: withDefault({ type: 'list', 'element-id': 0, element: 'int', 'element-required': true }, [7]),
    async prepare(table) {
      await table.updateSchema().deleteColumn('x').commit();
      await table.overwrite([{ id: 1 }]);
      await table.maintenance.expireSnapshots({ olderThan: new Date(Date.now() + 1000), retainLast: 1 });
    },
  },
};

/** The table `db.t`, whose one row has the `id` 1, after `edit` has changed its metadata file's JSON. */
export async function editedTable(catalog, edit) {
  const columns = schema({ id: t.int(), point: t.struct({ y: t.int() }).optional() });
  const sound = await catalog.createTable('db.t', {
    formatVersion: 3,
    schema: columns,
    partitionBy: ['bucket(4, id)'],
  });
  await sound.append([{ id: 1 }]);
  const file = sound.metadataLocation.replace('file://', '');
  const json = parseJson(readFileSync(file, 'utf8'));
  edit(json);
  const edited = file.replace('.metadata.json', '-edited.metadata.json');
  writeFileSync(edited, stringifyJson(json));
  await catalog.dropTable('db.t');
  return catalog.registerTable('db.t', edited);
}

export const unloadableTable = (catalog, name) => editedTable(catalog, UNLOADABLE[name].edit);
