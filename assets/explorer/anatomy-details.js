// What each of the five links is for, and what the chosen one holds.
import { h } from './dom.js';
import { bytes, count, plural } from './format.js';
import { badge, commitLink, empty, facts, grid, td, value } from './parts.js';

const code = (text) => text && h('code', {}, text);

const STATISTICS = [
  { name: 'Column' },
  { name: 'Lower bound' },
  { name: 'Upper bound' },
  ...['Values', 'Nulls', 'NaNs', 'Size'].map((name) => ({ name, isNumeric: true })),
];

const FILE_TITLES = {
  data: 'Data file',
  'position-deletes': 'Position delete file',
  'equality-deletes': 'Equality delete file',
};

export function detailsOf(node, { catalog, metadata, snapshot, manifest }, file) {
  if (file) return fileDetails(file);
  if (node === 'manifest' && manifest) return manifestDetails(manifest);
  if (node === 'list' && snapshot) return listDetails(snapshot);
  return node === 'catalog' ? catalogDetails(catalog, metadata) : metadataDetails(metadata);
}

function panel(title, purpose, ...content) {
  return h('section.details', {}, h('h2', {}, title), h('p.lead', {}, purpose), content);
}

function catalogDetails({ identifier, previous }, { location }) {
  return panel(
    'Catalog row',
    'The only thing that is ever changed in place. A commit writes new files, and then swaps this pointer.',
    facts([
      ['Table', identifier],
      ['Points to', code(location)],
      ['Pointed before to', code(previous)],
    ]),
  );
}

function metadataDetails(metadata) {
  return panel(
    'Metadata file',
    'The schemas, partitioning, branches and tags, and every retained snapshot. Reading the past starts here too.',
    facts([
      ['Location', code(metadata.location)],
      ['Table UUID', code(metadata.tableUuid)],
      ['Format version', metadata.formatVersion],
      ['Current snapshot', metadata.currentSnapshotId && commitLink(metadata.currentSnapshotId)],
      ['Snapshots', count(metadata.snapshots)],
      ['Schemas', count(metadata.schemas)],
      ['Earlier metadata files', count(metadata.earlierFiles)],
    ]),
  );
}

function listDetails(snapshot) {
  return panel(
    'Snapshot and manifest list',
    'One state of the table, as a list of manifests. Those that the commit left alone are shared, and not copied.',
    facts([
      ['Location', code(snapshot.manifestList)],
      ['Snapshot', code(snapshot.snapshotId)],
      ['Parent', code(snapshot.parentSnapshotId)],
      ['Sequence number', snapshot.sequenceNumber],
      ['Schema id', snapshot.schemaId],
    ]),
    h('h3', {}, 'Summary'),
    h('div.summary', {}, facts(snapshot.summary)),
  );
}

function manifestDetails({ change, location, content, counts, addedSnapshotId, sequenceNumber, bytes: size }) {
  return panel(
    ['Manifest ', badge(change)],
    change === 'interim'
      ? 'An earlier step of this commit wrote it, to record the files that it removed. The last step no longer lists it.'
      : 'A list of files with their partitions and statistics, by which a scan passes over files without opening them.',
    facts([
      ['Location', code(location)],
      ['Lists', content === 'data' ? 'data files' : 'delete files'],
      ['Files', `${count(counts.added)} added, ${count(counts.removed)} removed, ${count(counts.shared)} shared`],
      ['Written by snapshot', code(addedSnapshotId)],
      ['Sequence number', sequenceNumber],
      ['Size', bytes(size)],
    ]),
  );
}

function fileDetails(file) {
  const bound = (cell) => td(cell === undefined ? '–' : value(cell));
  const row = ({ name, type, lower, upper, values, nulls, nans, bytes: size }) =>
    h(
      'tr',
      {},
      td([h('bdi.name', {}, name), ' ', h('code.muted', {}, type)]),
      [lower, upper].map(bound),
      [count(values), count(nulls), count(nans), bytes(size)].map((figure) => td(figure, true)),
    );
  return panel(
    [`${FILE_TITLES[file.content]} `, badge(file.change)],
    file.change === 'removed'
      ? 'This commit took it out of the table. It stays on disk for the snapshots before, until they expire.'
      : 'Written once and never changed. A filter that lies outside these bounds does not open it.',
    facts([
      ['Location', code(file.location)],
      ['Partition', code(file.partition)],
      ['Applies to', code(file.appliesTo)],
      ['Holds', `${plural(file.records, 'record')}, in ${bytes(file.bytes)} of ${file.format}`],
    ]),
    file.columns.length > 0
      ? grid('Column statistics', STATISTICS, file.columns.map(row))
      : empty("Its manifest has no statistics of the table's columns."),
  );
}
