import { toValues } from '../../../columns/convert/to-values.js';
import type { Batch } from '../../../columns/vector/vector.js';
import type { TableState } from '../../../engine/metadata/model.js';
import { commitOf } from '../../../features/history/commits.js';
import { CHANGE_TYPE } from '../../../spec/metadata-columns.js';
import type { AnySchema } from '../../../spec/schema.js';
import { toSnapshotId } from '../../../spec/snapshot.js';
import { currentSchema } from '../../../spec/table-metadata.js';
import { NoSuchSnapshotError, ValidationError } from '../../../support/errors.js';
import { cellsAt, changedColumns, columnOf, shortened } from './cells.js';
import { type Key, keyAt, keyOf, NO_KEY } from './keys.js';
import { PAGE_SIZE, type Query } from './query.js';

/** How far beyond the page changes are still counted. */
const MOST_COUNTED = 100_000;

const KINDS = { INSERT: 'added', DELETE: 'removed', UPDATE_AFTER: 'changed' } as const;
type Kind = (typeof KINDS)[keyof typeof KINDS];

/** From `from`, or else from the state before the chosen commit. */
export async function diffPage(table: TableState, query: Query) {
  const { metadata } = table;
  const schema = currentSchema(metadata);
  const to = query.snapshot(metadata);
  const commit = to && commitOf(metadata, to);
  const given = query.text('from');
  if (given === undefined && commit?.isBaseExpired) {
    throw new NoSuchSnapshotError(
      'The state before this commit has expired. Choose another commit to compare it with.',
    );
  }
  const from = given === undefined ? commit?.base?.snapshotId : toSnapshotId(given);
  const { diffBatches } = await import('../../../features/history/changes.js');
  const pageBy = async (key: Key) => {
    const batches = diffBatches(table, { from, to: to?.snapshotId, key: key.names, signal: query.signal });
    const page = await readChanges(batches, schema, key, query.count('offset') ?? 0);
    return { from, to: commit?.snapshot.snapshotId, key, columns: schema.fields.map(columnOf), ...page };
  };
  const key = keyOf(schema, query);
  // A guessed key may turn out to repeat.
  return pageBy(key).catch((error) =>
    key.isGuess && error instanceof ValidationError ? pageBy(NO_KEY) : Promise.reject(error),
  );
}

/** An update's two rows, which are next to each other in one batch, make one change. */
async function readChanges(batches: AsyncIterable<Batch>, schema: AnySchema, key: Key, offset: number) {
  const items: ReturnType<typeof changeAt>[] = [];
  const counts = { added: 0, changed: 0, removed: 0 };
  const page = { items, counts, offset, size: PAGE_SIZE };
  let seen = 0;
  for await (const batch of batches) {
    if (seen > offset + MOST_COUNTED) return { ...page, hasMore: true, total: undefined };
    const types = toValues(batch.columns[schema.fields.length], CHANGE_TYPE.type);
    for (let row = 0; row < batch.length; row++) {
      if (types[row] === 'UPDATE_BEFORE') continue;
      const kind = KINDS[types[row] as keyof typeof KINDS];
      counts[kind]++;
      if (seen++ >= offset && items.length < PAGE_SIZE) items.push(changeAt(batch, schema, key, row, kind));
    }
  }
  return { ...page, hasMore: seen > offset + PAGE_SIZE, total: seen };
}

function changeAt(batch: Batch, schema: AnySchema, key: Key, row: number, kind: Kind) {
  const cells = cellsAt(batch, schema.fields, row);
  const before = kind === 'changed' ? cellsAt(batch, schema.fields, row - 1) : undefined;
  return {
    kind,
    cells: cells.map(shortened),
    before: before?.map(shortened),
    changed: before ? changedColumns(before, cells) : [],
    key: keyAt(batch, schema, key, row),
  };
}
