// Pieces that several views share.
import { go, href, hrefAfresh } from './address.js';
import { h } from './dom.js';
import { count } from './format.js';

export function failure(error) {
  return h('p.notice.failure', { role: 'alert' }, error.message);
}

export function empty(...text) {
  return h('p.empty', {}, text);
}

export function badge(kind, text = kind) {
  return h('span.badge', { 'data-kind': kind }, text);
}

export function refBadges(refs) {
  return refs.map(({ name, type }) => h('span.ref', { 'data-kind': type, title: `${type} ${name}` }, name));
}

export function commitLink(snapshotId) {
  return h('a.mono', { href: hrefAfresh({ at: snapshotId, page: undefined }) }, snapshotId);
}

export function section(title, ...children) {
  return h('section', {}, h('h2', {}, title), children);
}

/** Pairs of a name and a value. One without a value is left out. */
export function facts(pairs) {
  const known = pairs.filter(([, value]) => value != null && value !== '');
  return h(
    'dl.facts',
    {},
    known.map(([name, value]) => [h('dt', {}, name), h('dd', {}, value)]),
  );
}

export function form(submit, ...children) {
  const listener = (event) => {
    event.preventDefault();
    submit(event.target);
  };
  return h('form.bar', { submit: listener }, children);
}

export function textBox(id, label, attributes) {
  return h('input', { id, type: 'text', 'aria-label': label, autocomplete: 'off', spellcheck: 'false', ...attributes });
}

/** `columns` have a `name`, and may have a `type` and `isNumeric`. Each row is a `tr`. */
export function grid(label, columns, rows) {
  const head = ({ name, type, isNumeric }) =>
    h('th', { scope: 'col', class: isNumeric && 'number' }, h('bdi', {}, name), type && h('small', {}, type));
  const table = h('table', {}, h('thead', {}, h('tr', {}, columns.map(head))), h('tbody', {}, rows));
  return h('div.grid', { role: 'region', 'aria-label': label, tabindex: 0 }, table);
}

export function td(content, isNumeric = false) {
  return h('td', { class: isNumeric && 'number' }, content);
}

/** A null and an empty string look like no text that a column could hold. */
export function value(cell) {
  if (cell === null || cell === '') return h('span.absent', {}, cell === null ? 'null' : 'empty');
  return h('bdi.value', {}, cell);
}

export function versionsCell(key) {
  return td(key && h('a', { href: hrefAfresh({ view: 'versions', value: key }) }, 'versions'));
}

export function range({ offset, items, total }) {
  const shown = items.length > 0 ? `${count(offset + 1)}–${count(offset + items.length)}` : 'none';
  return total === undefined ? shown : `${shown} of ${count(total)}`;
}

/** Links that set the parameter `name` to another offset, along with any `others`. */
export function pager(page, name, others = {}, label = h('span', {}, range(page))) {
  const { offset, size, hasMore } = page;
  const step = (text, direction, target) =>
    h(
      'a.step',
      {
        id: `${name}-${direction}`,
        href: target !== undefined && href({ ...others, [name]: target }),
        'aria-label': `${direction} page`,
        'aria-disabled': target === undefined && 'true',
        role: 'link',
        tabindex: target === undefined && -1,
      },
      text,
    );
  const steps = (offset > 0 || hasMore) && [
    step('‹', 'Previous', offset > 0 ? Math.max(0, offset - size) : undefined),
    step('›', 'Next', hasMore ? offset + size : undefined),
  ];
  return h('div.pager', {}, label, steps);
}

/** The key's columns, each of which can be taken out, and a list of those that can be added. */
export function keyPicker(fields, ids) {
  const withKey = (next) => hrefAfresh({ key: next.join(','), value: undefined });
  const chip = (id) => {
    const name = fields.find((field) => field.id === id)?.name ?? `field ${id}`;
    const address = withKey(ids.filter((other) => other !== id));
    return h('a.chip', { href: address, 'aria-label': `Take ${name} out of the key` }, h('bdi', {}, name), ' ×');
  };
  const others = fields.filter((field) => field.canBeKey && !ids.includes(field.id));
  const select = h(
    'select',
    { id: 'key', 'aria-label': 'Add a column to the key', change: () => go(withKey([...ids, select.value])) },
    h('option', { value: '' }, ids.length > 0 ? 'add…' : 'choose…'),
    others.map(({ id, name }) => h('option', { value: id }, name)),
  );
  return h('div.key', {}, h('span.label', {}, 'Key'), ids.map(chip), others.length > 0 && select);
}

/** The ids of the key in the address, for when the server could not use it. */
export function keyIn(address) {
  return (address.get('key') ?? '').split(',').filter(Boolean).map(Number);
}
