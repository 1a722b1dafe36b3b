// The server numbers what a commit adds, but Nessie refuses an id that is taken. So each gets the next, as Java sends it.
import { Schema } from '../../spec/schema.js';
import type { TableMetadata } from '../../spec/table-metadata.js';
import type { TableUpdate } from '../../spec/updates.js';
import type { ViewMetadata } from '../../spec/view-metadata.js';
import type { ViewUpdate } from '../../spec/view-updates.js';

/** `base` is absent for a table that the updates create. */
export function withNextIds(updates: readonly TableUpdate[], base?: TableMetadata): TableUpdate[] {
  const nextSchemaId = counter(
    0,
    base?.schemas.map(({ schemaId }) => schemaId),
  );
  const nextSpecId = counter(
    0,
    base?.partitionSpecs.map(({ specId }) => specId),
  );
  // 0 stands for no order.
  const nextOrderId = counter(
    1,
    base?.sortOrders.map(({ orderId }) => orderId),
  );
  let lastColumnId = base?.lastColumnId ?? 0;
  return updates.map((update) => {
    if (update.action === 'add-schema') {
      lastColumnId = highestId(update.schema, Math.max(lastColumnId, update.lastColumnId ?? 0));
      return { ...update, schema: numbered(update.schema, nextSchemaId()), lastColumnId };
    }
    if (update.action === 'add-spec') return { ...update, spec: { ...update.spec, specId: nextSpecId() } };
    if (update.action !== 'add-sort-order') return update;
    const orderId = update.sortOrder.fields.length > 0 ? nextOrderId() : 0;
    return { ...update, sortOrder: { ...update.sortOrder, orderId } };
  });
}

export function withNextViewIds(updates: readonly ViewUpdate[], base: ViewMetadata): ViewUpdate[] {
  const nextSchemaId = counter(
    0,
    base.schemas.map(({ schemaId }) => schemaId),
  );
  const nextVersionId = counter(
    1,
    base.versions.map(({ versionId }) => versionId),
  );
  return updates.map((update) => {
    if (update.action === 'add-schema') {
      return { ...update, schema: numbered(update.schema, nextSchemaId()), lastColumnId: highestId(update.schema, 0) };
    }
    if (update.action !== 'add-view-version') return update;
    return { ...update, viewVersion: { ...update.viewVersion, versionId: nextVersionId() } };
  });
}

/** For `last-column-id`, which is deprecated, but which older servers demand. */
function highestId(schema: Schema, atLeast: number): number {
  return schema.fieldIds().reduce((highest, id) => Math.max(highest, id), atLeast);
}

function counter(first: number, taken: readonly number[] = []): () => number {
  let next = taken.reduce((least, id) => Math.max(least, id + 1), first);
  return () => next++;
}

function numbered({ fields, identifierFieldIds }: Schema, schemaId: number): Schema {
  return new Schema(fields, schemaId, identifierFieldIds);
}
