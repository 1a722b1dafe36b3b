import { go, href, pick } from './address.js';
import { get } from './api.js';
import { h } from './dom.js';
import { bytes, count, time } from './format.js';
import { isQuickToCheck } from './overview.js';
import { badge, empty, form, grid, pager, td, textBox } from './parts.js';

const COLUMNS = [
  { name: 'Table' },
  ...['Columns', 'Records', 'Files', 'Size', 'Snapshots'].map((name) => ({ name, isNumeric: true })),
  { name: 'Partitioned by' },
  { name: 'Changed (UTC)' },
  { name: 'Health' },
];

export async function tablesView({ address, signal }) {
  const page = await get('tables', pick(address, ['search', 'offset']), signal);
  const healthCells = page.items.map(() => h('td'));
  fillInHealth(page.items, healthCells, signal);
  const search = textBox('search', 'Find a table', { placeholder: 'Find a table', value: address.get('search') });
  const rows = page.items.map((table, index) => rowOf(table, healthCells[index]));
  return [
    h('h1', {}, page.catalog),
    h('p.lead', {}, 'Choose a table to see its commits, its rows at each, and the files behind them.'),
    form(() => go(href({ search: search.value || undefined }, '')), search, pager(page, 'offset')),
    rows.length > 0
      ? grid('Tables', COLUMNS, rows)
      : empty(address.has('search') ? 'No table has that in its name.' : 'This catalog has no tables yet.'),
  ];
}

function rowOf({ ns, table, error, ...outline }, health) {
  const link = h('a.table', { href: href({ ns, table }, '') }, h('bdi.muted', {}, `${ns}.`), h('bdi', {}, table));
  if (error) return h('tr', {}, td(link), h('td.wraps', { colspan: COLUMNS.length - 1 }, badge('failed'), ' ', error));
  const { columns, records, dataFiles, snapshots, partitionBy, updatedMs } = outline;
  const figures = [count(columns), count(records), count(dataFiles), bytes(outline.bytes), count(snapshots)];
  return h(
    'tr',
    {},
    td(link),
    figures.map((figure) => td(figure, true)),
    td(partitionBy.length > 0 ? h('code', {}, partitionBy.join(', ')) : '–'),
    td(time(updatedMs)),
    health,
  );
}

/** One table at a time, so that the list does not crowd out the server's other work. */
async function fillInHealth(tables, cells, signal) {
  for (const [index, { ns, table, error, snapshots }] of tables.entries()) {
    if (signal.aborted) return;
    if (error) continue;
    const verdict = isQuickToCheck(snapshots)
      ? await get('health', new URLSearchParams({ ns, table }), signal).then(
          ({ ok }) => (ok ? badge('ok', 'healthy') : badge('advice', 'needs care')),
          () => badge('failed'),
        )
      : h('span.muted', {}, 'not checked');
    cells[index].append(verdict);
  }
}
