import { pick } from './address.js';
import { get } from './api.js';
import { h } from './dom.js';
import { bytes, count, plural } from './format.js';
import { badge, facts, failure, grid, section, td } from './parts.js';

const COLUMNS = [{ name: 'Id', isNumeric: true }, { name: 'Column' }, { name: 'Type' }, { name: 'Notes' }];

/** The check reads every snapshot's manifest list, so on a long history it waits to be asked for. */
export function isQuickToCheck(snapshots) {
  return snapshots <= 500;
}

export async function overviewView({ address, table, signal }) {
  const figure = (text, label) => h('div', {}, h('dt', {}, label), h('dd', {}, text));
  const terms = (list, none) => (list.length > 0 ? h('code', {}, list.join(', ')) : none);
  return [
    (address.has('at') || address.has('ref')) &&
      h('p.lead', {}, 'The overview is of main as it is now. The other views are of the chosen commit.'),
    h(
      'dl.figures',
      {},
      figure(count(table.records), 'Records in files'),
      figure(count(table.dataFiles), 'Data files'),
      figure(bytes(table.bytes), 'Size'),
      figure(count(table.snapshots), 'Snapshots'),
    ),
    section('Schema', grid('Schema', COLUMNS, table.fields.map(fieldRow))),
    h(
      'div.halves',
      {},
      section('Health', healthOf(address, table, signal)),
      section(
        'Layout and properties',
        facts([
          ['Partitioned by', terms(table.partitionBy, 'nothing')],
          ['Sorted by', terms(table.sortBy, 'nothing')],
          ['Format version', table.formatVersion],
          ['Location', h('code', {}, table.location)],
          ...table.properties.map(([name, text]) => [name, h('code', {}, text)]),
        ]),
      ),
    ),
  ];
}

function fieldRow({ id, name, type, required, doc, isIdentifier, default: byDefault }) {
  const notes = [isIdentifier && badge('key'), byDefault && h('code', {}, `default ${byDefault}`), doc];
  return h(
    'tr',
    {},
    td(h('span.muted', {}, id), true),
    td(h('bdi.name', {}, name)),
    td([h('code', {}, type), !required && h('span.muted', {}, ' optional')]),
    h(
      'td.wraps',
      {},
      notes.map((note) => note && [note, ' ']),
    ),
  );
}

function healthOf(address, { snapshots }, signal) {
  const box = h('div', { 'aria-live': 'polite' });
  const item = ({ ok, summary, command }) => {
    const advice = !ok && command && h('div.muted', {}, 'Mend it with ', h('code', {}, command));
    return h('li', {}, ok ? badge('ok') : badge('advice', 'care'), h('div', {}, summary, advice));
  };
  const check = async () => {
    box.replaceChildren(h('p.muted', {}, 'Checking…'));
    const report = get('health', pick(address, ['ns', 'table']), signal);
    box.replaceChildren(await report.then(({ checks }) => h('ul.checks', {}, checks.map(item)), failure));
  };
  if (isQuickToCheck(snapshots)) check();
  else box.append(h('button', { type: 'button', click: check }, `Check all ${plural(snapshots, 'snapshot')}`));
  return box;
}
