import { go, href, hrefAfresh, pick } from './address.js';
import { get } from './api.js';
import { h } from './dom.js';
import { plural, time } from './format.js';
import { badge, commitLink, empty, failure, form, grid, keyIn, keyPicker, pager, td, textBox, value } from './parts.js';

const KEY = ['ns', 'table', 'key'];
const QUERY = [...KEY, 'ref', 'at', 'value', 'backdated', 'depth', 'offset'];
const BACKDATED = [
  ['', 'Backdated commits: ask'],
  ['supersede', 'Corrections (supersede)'],
  ['insert', 'Late arrivals (insert)'],
];

export async function versionsView({ address, table, signal }) {
  const { key, error } = await get('versions', pick(address, KEY), signal).catch((error) => ({ error }));
  if (error) return [keyPicker(table.fields, keyIn(address)), failure(error)];
  const values = address.getAll('value');
  const boxes = key.names.map((name, index) =>
    textBox(`value-${index}`, name, { class: 'mono', placeholder: name, value: values[index] }),
  );
  const controls = form(
    () => go(hrefAfresh({ value: boxes.map((box) => box.value) })),
    keyPicker(table.fields, key.ids),
    boxes,
    boxes.length > 0 && h('button', { id: 'show' }, 'Show'),
    boxes.length > 0 && backdatedPicker(address.get('backdated')),
  );
  if (boxes.length === 0) return [controls, empty('Choose the columns that tell one row from another.')];
  if (values.length === 0) return [controls, empty('Give a key, to see each state of its row and when it held.')];
  const page = await get('versions', pick(address, QUERY), signal).catch((error) => ({ error }));
  if (page.error) return [controls, failure(page.error)];

  const { columns, items, start } = page;
  const note = start && startNote(start, table);
  if (page.total === 0) return [controls, note, empty('No row has had this key.')];
  const heads = [{ name: 'Valid from', type: 'UTC, and the commit' }, { name: 'Valid to', type: 'UTC' }, ...columns];
  const rows = items.map((version) => rowOf(version, columns));
  return [controls, note, grid('Versions', heads, rows), pager(page, 'offset')];
}

function backdatedPicker(chosen) {
  const change = ({ target }) => go(hrefAfresh({ backdated: target.value || undefined }));
  const options = BACKDATED.map(([value, label]) => h('option', { value, selected: value === chosen }, label));
  return h('select', { id: 'backdated', 'aria-label': 'What backdated commits are', change }, options);
}

function startNote({ isExpired, searched }, { snapshots }) {
  if (isExpired) return h('p.notice', {}, 'Earlier history has expired, so the first version may be older than it.');
  const further = h('a', { href: href({ depth: snapshots, offset: undefined }) }, 'Search the whole history');
  return h('p.notice', {}, `Only the last ${plural(searched, 'commit')} were searched. `, further);
}

function rowOf({ cells, changed, validFrom, validTo, snapshotId }, columns) {
  const instant = (text) => h('time', { title: text }, time(text));
  const cell = (text, index) =>
    changed.includes(index)
      ? h('td.changed', { class: columns[index].isNumeric && 'number' }, h('ins', {}, value(text)))
      : td(value(text), columns[index].isNumeric);
  return h(
    'tr',
    {},
    td([validFrom ? instant(validFrom) : h('span.absent', {}, 'earlier'), h('div', {}, commitLink(snapshotId))]),
    td(validTo ? instant(validTo) : badge('ok', 'current')),
    cells.map(cell),
  );
}
