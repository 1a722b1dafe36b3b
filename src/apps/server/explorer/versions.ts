import type { TableState } from '../../../engine/metadata/model.js';
import { VERSION_FIELDS } from '../../../features/history/added-columns.js';
import { commitsOf } from '../../../features/history/commits.js';
import type { Snapshot } from '../../../spec/snapshot.js';
import { currentSchema, headOf, isAncestorOf, type TableMetadata } from '../../../spec/table-metadata.js';
import { ValidationError } from '../../../support/errors.js';
import { cellsAt, changedColumns, columnOf, shortened } from './cells.js';
import { keyOf } from './keys.js';
import { PAGE_SIZE, type Query } from './query.js';
import { readPage } from './rows.js';

/** Each commit costs a few reads, so a long history is searched only this far back unless more is asked for. */
const COMMITS_SEARCHED = 200;

/** One key's versions, oldest first. Without a value, only the key that needs one. */
export async function versionsPage(table: TableState, query: Query) {
  const { metadata } = table;
  const schema = currentSchema(metadata);
  const key = keyOf(schema, query);
  const values = query.texts('value');
  if (values.length === 0) return { key };
  if (values.length !== key.ids.length) {
    throw new ValidationError(`The key has ${key.ids.length} columns, and ${values.length} values. Give one for each.`);
  }
  const [chosen, head] = [query.snapshot(metadata), headOf(metadata, query.text('ref'))];
  const to = chosen && !isAncestorOf(metadata, chosen.snapshotId, head) ? chosen : head;
  const start = startOf(metadata, to, query.count('depth') ?? COMMITS_SEARCHED);
  const request = {
    key: key.names,
    rowFilter: Object.fromEntries(key.names.map((name, index) => [name, values[index]])),
    backdated: query.oneOf('backdated', ['supersede', 'insert']),
    from: start?.snapshotId,
    to: to?.snapshotId,
    signal: query.signal,
  };
  const { planVersions, versionBatches } = await import('../../../features/history/versions.js');
  const fields = [...schema.fields, ...VERSION_FIELDS];
  const batches = versionBatches(planVersions(table, fields, request), request);

  // A page's first version is compared with the last of the page before.
  const offset = query.count('offset') ?? 0;
  const lead = Math.min(offset, 1);
  const page = await readPage(batches, offset - lead, (batch, row) => cellsAt(batch, fields, row), PAGE_SIZE + lead);
  const own = page.items.map((cells) => cells.slice(0, schema.fields.length));
  const items = page.items.map((cells, index) => {
    const [validFrom, validTo, , snapshotId] = cells.slice(schema.fields.length);
    const changed = index > 0 ? changedColumns(own[index - 1], own[index]) : [];
    return { cells: own[index].map(shortened), changed, validFrom, validTo, snapshotId };
  });
  const columns = schema.fields.map(columnOf);
  return { key, start, columns, ...page, items: items.slice(lead), offset, size: PAGE_SIZE };
}

/** Where the search starts, if not at the table's first commit, and why there. */
function startOf(metadata: TableMetadata, head: Snapshot | undefined, depth: number) {
  let searched = 0;
  for (const commit of commitsOf(metadata, head)) {
    const { snapshotId } = commit.snapshot;
    if (commit.isBaseExpired) return { snapshotId, searched, isExpired: true };
    if (searched === depth) return { snapshotId, searched, isExpired: false };
    searched++;
  }
  return undefined;
}
