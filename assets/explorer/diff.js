import { go, hrefAfresh, pick } from './address.js';
import { get } from './api.js';
import { h } from './dom.js';
import { count } from './format.js';
import { badge, empty, failure, grid, keyIn, keyPicker, pager, td, value, versionsCell } from './parts.js';
import { pointForm } from './timeline.js';

const QUERY = ['ns', 'table', 'ref', 'at', 'from', 'key', 'offset'];

export async function diffView({ address, table, signal }) {
  const page = await get('diff', pick(address, QUERY), signal).catch((error) => ({ error }));
  const setFrom = (from) => go(hrefAfresh({ from }));
  const controls = h(
    'div.bar',
    {},
    h('label.label', { for: 'from' }, 'Compare with'),
    pointForm(address, 'from', 'The commit before (or id, ref, time)', setFrom, address.get('from')),
    keyPicker(table.fields, page.key?.ids ?? keyIn(address)),
  );
  if (page.error) return [controls, failure(page.error)];

  const { columns, items, counts, from, to, key, total } = page;
  if (total === 0) return [controls, empty(to ? 'The rows are the same at both commits.' : 'There are no commits.')];
  const tally = Object.entries(counts).map(([kind, number]) =>
    badge(number > 0 ? kind : 'none', `${count(number)}${total === undefined ? '+' : ''} ${kind}`),
  );
  const ends = h('span.muted', {}, from ? h('code', {}, from) : 'the empty table', ' → ', h('code', {}, to));
  const hasKeys = key.ids.length > 0;
  const rows = items.map((change) =>
    h(
      'tr',
      { 'data-kind': change.kind },
      td(badge(change.kind)),
      columns.map((column, index) => cellOf(change, column, index)),
      hasKeys && versionsCell(change.key),
    ),
  );
  return [
    controls,
    h('div.bar', {}, tally, ends, pager(page, 'offset')),
    !hasKeys && h('p.lead', {}, 'Choose a key to pair removed rows with added ones, and see which cells changed.'),
    grid('Changes', [{ name: '' }, ...columns, ...(hasKeys ? [{ name: '' }] : [])], rows),
  ];
}

function cellOf({ cells, before, changed }, { isNumeric }, index) {
  if (!changed.includes(index)) return td(value(cells[index]), isNumeric);
  const both = [h('del', {}, value(before[index])), ' → ', h('ins', {}, value(cells[index]))];
  return h('td.changed', { class: isNumeric && 'number' }, both);
}
