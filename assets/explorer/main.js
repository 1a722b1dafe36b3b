import { current, hrefAfresh, pick } from './address.js';
import { anatomyView } from './anatomy.js';
import { get } from './api.js';
import { diffView } from './diff.js';
import { h, present } from './dom.js';
import { time } from './format.js';
import { listenForKeys } from './keyboard.js';
import { overviewView } from './overview.js';
import { badge, commitLink, failure, refBadges } from './parts.js';
import { rowsView } from './rows.js';
import { signInFromAddress } from './sign-in.js';
import { tablesView } from './tables.js';
import { offerThemes } from './theme.js';
import { revealChosen, timeline } from './timeline.js';
import { versionsView } from './versions.js';

const VIEWS = new Map([
  ['overview', overviewView],
  ['rows', rowsView],
  ['anatomy', anatomyView],
  ['diff', diffView],
  ['versions', versionsView],
]);

const [trail, side, heading, view] = ['trail', 'timeline', 'heading', 'view'].map((id) => document.getElementById(id));
let showing = new AbortController();

/** Replaces an element's content, and keeps the focus and the scrolling where they were. */
function fill(element, ...content) {
  const focused = element.contains(document.activeElement) ? document.activeElement : undefined;
  const scrolled = element.querySelector('.scroller')?.scrollTop ?? 0;
  element.replaceChildren(...present(content));
  element.querySelector('.scroller')?.scrollTo(0, scrolled);
  if (focused)
    (document.getElementById(focused.id) ?? element.querySelector('#chosen') ?? view).focus({ preventScroll: true });
}

function commitLine(commit) {
  if (!commit) return h('p.commit', {}, 'No commits yet');
  const { snapshotId, wholeId, operation, timestampMs, effectiveAt, refs } = commit;
  return [
    h(
      'p.commit',
      {},
      badge(operation),
      h('span.mono', { id: 'chosen-id' }, snapshotId),
      h('span', {}, `${time(timestampMs)} UTC`),
      effectiveAt && h('span', {}, `effective ${time(effectiveAt)}`),
      refBadges(refs),
    ),
    wholeId !== snapshotId &&
      h('p.notice', {}, 'No reader ever saw this state. It is a step within the commit ', commitLink(wholeId), '.'),
  ];
}

function tabs(name) {
  const tab = (each) =>
    h('a', { id: `tab-${each}`, href: hrefAfresh({ view: each }), 'aria-current': each === name && 'page' }, each);
  return h('nav.tabs', { 'aria-label': 'Views' }, [...VIEWS.keys()].map(tab));
}

async function showTable(address, signal) {
  const name = VIEWS.has(address.get('view')) ? address.get('view') : 'overview';
  // In turn, so that the server parses a new metadata file once.
  const table = await get('table', pick(address, ['ns', 'table']), signal);
  const commits = await get('commits', pick(address, ['ns', 'table', 'ref', 'at', 'page']), signal);
  side.hidden = false;
  fill(side, timeline(address, table, commits, name));
  // A reader who has scrolled the list keeps that place until the commit or the page changes.
  const place = `${pick(address, ['ns', 'table', 'ref'])} ${commits.offset} ${commits.chosen?.snapshotId}`;
  if (place !== side.dataset.place) revealChosen(side);
  side.dataset.place = place;
  fill(heading, h('h1', {}, address.get('table')), commitLine(commits.chosen), tabs(name));
  return VIEWS.get(name)({ address, table, signal }).catch(failure);
}

function clearTable() {
  side.hidden = true;
  delete side.dataset.place;
  heading.replaceChildren();
}

function wayBack(address) {
  const latest = (address.has('at') || address.has('ref')) && `#${pick(address, ['ns', 'table'])}`;
  return h('p', {}, h('a', { href: latest || '#' }, latest ? 'Show the table as it is now' : 'Show all tables'));
}

function signInAdvice() {
  const byPassword = h(
    'a',
    { id: 'sign-in', href: `sign-in${location.hash}` },
    "give the server's token as a password",
  );
  return h(
    'p.notice',
    { role: 'alert' },
    'To sign in, open the link that the server printed when it last started, or ',
    byPassword,
    '.',
  );
}

async function show() {
  showing.abort();
  showing = new AbortController();
  const { signal } = showing;
  await signInFromAddress();
  if (signal.aborted) return;
  const address = current();
  const isTable = address.has('table');
  const name = `${address.get('ns')}.${address.get('table')}`;
  document.title = isTable ? `${name} · icecore` : 'icecore';
  fill(trail, h('a', { id: 'all-tables', href: '#' }, 'Tables'), isTable && h('bdi', {}, name));
  view.setAttribute('aria-busy', 'true');
  if (!isTable) clearTable();
  const content = await (isTable ? showTable(address, signal) : tablesView({ address, signal })).catch((error) => {
    if (!signal.aborted) clearTable();
    return error.status === 401 ? signInAdvice() : [failure(error), wayBack(address)];
  });
  if (signal.aborted) return;
  fill(view, content);
  view.removeAttribute('aria-busy');
}

document.getElementById('skip').addEventListener('click', () => view.focus());
addEventListener('hashchange', show);
offerThemes(document.getElementById('theme'));
listenForKeys();
show();
