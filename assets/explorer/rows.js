import { go, hrefAfresh, pick } from './address.js';
import { get } from './api.js';
import { h } from './dom.js';
import { empty, failure, form, grid, pager, range, td, textBox, value, versionsCell } from './parts.js';

const SCAN = ['ns', 'table', 'ref', 'at', 'filter'];

export async function rowsView({ address, table, signal }) {
  const placeholder = `Filter, such as ${exampleFor(table.fields)}`;
  const box = textBox('filter', 'Filter', { class: 'mono', placeholder, value: address.get('filter') });
  const apply = () => go(hrefAfresh({ filter: box.value.trim() || undefined }));
  const bar = (...more) => form(apply, box, h('button', { id: 'apply' }, 'Filter'), more);
  const page = await get('rows', pick(address, [...SCAN, 'offset', 'key']), signal).catch((error) => ({ error }));
  if (page.error) return [bar(), failure(page.error)];

  const { columns, items, offset } = page;
  if (items.length === 0 && offset === 0) {
    return [bar(), empty(address.has('filter') ? 'No row matches at this commit.' : 'The table has no rows here.')];
  }
  const label = h('span', { 'aria-live': 'polite' }, range(page));
  if (page.total === undefined) {
    // The rows stand without their total, so a failure to count is told only in a tooltip.
    get('count', pick(address, SCAN), signal).then(
      ({ total }) => label.replaceChildren(range({ ...page, total })),
      (error) => label.setAttribute('title', error.message),
    );
  }
  const hasKeys = items.some((row) => row.key);
  const rows = items.map(({ cells, key }) =>
    h(
      'tr',
      {},
      cells.map((cell, index) => td(value(cell), columns[index].isNumeric)),
      hasKeys && versionsCell(key),
    ),
  );
  return [bar(pager(page, 'offset', {}, label)), grid('Rows', hasKeys ? [...columns, { name: '' }] : columns, rows)];
}

function exampleFor(fields) {
  const plain = fields.filter(({ name, canBeKey }) => canBeKey && /^[a-z_]\w*$/i.test(name));
  const text = plain.find(({ type }) => type === 'string');
  const number = plain.find(({ type }) => /^(int|long|float|double|decimal)/.test(type));
  const parts = [text && `${text.name} LIKE 'P%'`, number && `${number.name} > 0`].filter(Boolean);
  return parts.join(' AND ') || '"a column" IS NOT NULL';
}
