import { go, hrefAfresh, pick } from './address.js';
import { get } from './api.js';
import { h, svg } from './dom.js';
import { count, time } from './format.js';
import { empty, failure, form, pager, refBadges, textBox } from './parts.js';

const LANE_WIDTH = 13;

export function timeline(address, table, page, view) {
  const { items, chosen } = page;
  const lanes = 1 + Math.max(0, ...items.flatMap(({ lane, children, passing }) => [lane, ...children, ...passing]));
  // The overview is the same at every commit, so choosing one there shows its rows.
  const choose = (at) => hrefAfresh({ at, page: undefined, view: view === 'overview' ? 'rows' : view });
  const item = (commit) => {
    const { snapshotId } = commit;
    const isChosen = snapshotId === chosen?.wholeId;
    const isFrom = view === 'diff' && snapshotId === (address.get('from') ?? chosen?.parentSnapshotId);
    // One stop for the Tab key: the arrow keys move within the list.
    const isStop = isChosen || (commit === items[0] && !items.some((each) => each.snapshotId === chosen?.wholeId));
    const link = { id: isChosen && 'chosen', href: choose(snapshotId), tabindex: !isStop && -1 };
    const from = { href: hrefAfresh({ from: snapshotId }), tabindex: -1, title: 'Compare with this commit' };
    return h(
      'li',
      { 'data-id': snapshotId },
      lines(commit, lanes),
      h('a.entry', { ...link, 'aria-current': isChosen && 'true' }, summaryOf(commit)),
      view === 'diff' && !isChosen && h(isFrom ? 'a.from.is-set' : 'a.from', from, 'from'),
    );
  };
  const neighbour = (id, at) => at && h('a', { id, href: choose(at), hidden: true });
  return [
    h('div.head', {}, h('h2', {}, 'Commits'), refPicker(address, table.refs)),
    pointForm(address, 'go-to', 'Go to an id, ref or time', (at) => go(choose(at))),
    items.length > 0 ? h('ol.commits.scroller', {}, items.map(item)) : empty('Nothing has been written yet.'),
    items.length > 0 && pager(page, 'page'),
    neighbour('older', chosen?.olderId),
    neighbour('newer', chosen?.newerId),
  ];
}

/** Scrolls the list, and never the page. */
export function revealChosen(side) {
  const [list, item] = [side.querySelector('.scroller'), side.querySelector('#chosen')?.parentElement];
  if (!item) return list?.scrollTo(0, 0);
  const lowest = item.offsetTop + item.offsetHeight - list.clientHeight;
  list.scrollTop = Math.min(item.offsetTop, Math.max(list.scrollTop, lowest));
}

function summaryOf({ snapshotId, operation, timestampMs, addedRecords, deletedRecords, addedDeletes, refs }) {
  const removed = deletedRecords + addedDeletes;
  return [
    h(
      'span.what',
      {},
      h('strong', {}, operation),
      addedRecords > 0 && h('span.plus', { title: 'Records written' }, `+${count(addedRecords)}`),
      removed > 0 && h('span.minus', { title: 'Records removed' }, `−${count(removed)}`),
      refBadges(refs),
    ),
    h('span.when', {}, h('span', {}, time(timestampMs)), h('span.mono', {}, snapshotId)),
  ];
}

/** Rows differ in height, so the lines below the dot run on, and are cut off. */
function lines({ lane, children, passing, hasParent }, lanes) {
  const [x, dot, end] = [(index) => (index + 0.5) * LANE_WIDTH, 18, 2000];
  const path = (index, d) => svg('path', { class: `lane-${index}`, d });
  const drawing = svg(
    'svg',
    { width: lanes * LANE_WIDTH, height: 0, 'aria-hidden': 'true' },
    passing.map((index) => path(index, `M${x(index)} 0V${end}`)),
    children.map((index) => path(index, `M${x(index)} 0Q${x(index)} ${dot} ${x(lane)} ${dot}`)),
    hasParent && path(lane, `M${x(lane)} ${dot}V${end}`),
    svg('circle', { class: `lane-${lane}`, cx: x(lane), cy: dot, r: 4 }),
  );
  return h('span.lines', {}, drawing);
}

function refPicker(address, refs) {
  const option = ({ name }) => h('option', { value: name, selected: name === address.get('ref') }, name);
  const group = (label, type) => {
    const members = refs.filter((ref) => ref.type === type);
    return members.length > 0 && h('optgroup', { label }, members.map(option));
  };
  const change = ({ target }) => go(hrefAfresh({ ref: target.value || undefined, at: undefined, page: undefined }));
  return h(
    'select',
    { id: 'ref', 'aria-label': 'Branch or tag', change },
    h('option', { value: '' }, 'All branches'),
    group('Branches', 'branch'),
    group('Tags', 'tag'),
  );
}

/** A box that takes a snapshot id, a branch, a tag or a time, and calls `found` with the snapshot's id. */
export function pointForm(address, id, label, found, text) {
  const box = textBox(id, label, { placeholder: label, value: text });
  return form(async (element) => {
    element.querySelector('.failure')?.remove();
    if (box.value.trim() === '') return found(undefined);
    const query = pick(address, ['ns', 'table']);
    query.set('text', box.value.trim());
    await get('point', query).then(
      ({ snapshotId }) => found(snapshotId),
      (error) => element.append(failure(error)),
    );
  }, box);
}
