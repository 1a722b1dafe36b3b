// A slider over a table's commits. Each stop shows what the commit changed, and the table as it left it.
import { openTable, stringifyRow } from 'icecore';
import { sampleTable } from './sample.js';

const MOST_ROWS = 100;
const byId = (id) => document.getElementById(id);
let latest;

/** Runs one read at a time: a newer one cancels it. */
function start(read) {
  latest?.abort();
  latest = new AbortController();
  const { signal } = latest;
  byId('problem').textContent = '';
  read(signal).catch((error) => {
    if (signal.aborted) return;
    byId('problem').textContent = error.message;
    for (const id of ['commit', 'changes', 'rows']) byId(id).replaceChildren();
  });
}

/** A table records where it was written, so its paths are led to the folder that it is served from. */
async function openServed(address) {
  const from = (await openTable(address)).location();
  return openTable(address, { relocate: { from, to: new URL('..', address).href } });
}

async function showHistory(table, signal) {
  const commits = (await table.log()).reverse();
  signal.throwIfAborted();
  if (commits.length === 0) throw new Error('This table has no commits yet.');
  const slider = byId('slider');
  slider.max = commits.length - 1;
  slider.value = slider.max;
  slider.oninput = () => start((signal) => showCommit(table, commits, slider.valueAsNumber, signal));
  byId('history').hidden = false;
  await showCommit(table, commits, commits.length - 1, signal);
}

async function showCommit(table, commits, index, signal) {
  const { snapshotId, operation, timestampMs } = commits[index];
  // The oldest commit is compared with an empty table.
  const before = index > 0 && { from: commits[index - 1].snapshotId };
  const changes = await firstRows(table.diff({ ...before, to: snapshotId, signal }));
  const rows = await firstRows(table.scan({ snapshotId, schema: 'current', signal }));
  signal.throwIfAborted();

  const time = new Date(timestampMs).toLocaleString();
  byId('commit').textContent = `Commit ${index + 1} of ${commits.length}: ${operation}, ${time}`;
  const columns = table.schema().fields.map((field) => field.name);
  fill(byId('changes'), ['_change_type', ...columns], changes, table.schema());
  fill(byId('rows'), columns, rows, table.schema());
}

async function firstRows(reader) {
  const rows = [];
  for await (const row of reader) if (rows.push(row) === MOST_ROWS) break;
  return rows;
}

// Names and values are set as text, never as HTML.
function fill(element, columns, rows, schema) {
  const cell = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });
  element.replaceChildren();
  if (rows.length === MOST_ROWS) element.createCaption().textContent = `The first ${MOST_ROWS} rows`;
  element.insertRow().append(...columns.map((name) => cell('th', name)));
  for (const row of rows) {
    const line = element.insertRow();
    line.dataset.change = row._change_type ?? '';
    line.append(...columns.map((name) => cell('td', textOf(row[name], name, schema))));
  }
}

function textOf(value, name, schema) {
  if (typeof value !== 'object' || value === null) return String(value ?? '');
  // Dates, bytes, lists and maps are shown as their JSON.
  return stringifyRow({ [name]: value }, schema).slice(JSON.stringify(name).length + 2, -1);
}

byId('open').onsubmit = (event) => {
  event.preventDefault();
  byId('history').hidden = true;
  start(async (signal) => showHistory(await openServed(byId('address').value), signal));
};

start(async (signal) => showHistory(await sampleTable(), signal));
