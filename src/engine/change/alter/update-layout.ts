// Changes to how future files are partitioned and sorted. Existing files stay as they are.

import { withSoundSpecs } from '../../../spec/java/mend.js';
import { defaultPartitionName, type PartitionField } from '../../../spec/partition-spec.js';
import { parseSortField } from '../../../spec/sort-order.js';
import { currentSchema, defaultSortOrder, defaultSpec, type TableMetadata } from '../../../spec/table-metadata.js';
import { parseTerm, sameTerm } from '../../../spec/terms.js';
import { LAST_ADDED } from '../../../spec/updates.js';
import { ValidationError } from '../../../support/errors.js';
import { suggest } from '../../../support/options.js';
import type { Operation } from '../commit/operation.js';

/** `field` is a partition field's name, or the transform that it is, such as `day(order_ts)`. */
export type SpecEdit =
  | { readonly kind: 'add'; readonly term: string; readonly name?: string }
  | { readonly kind: 'remove'; readonly field: string }
  | { readonly kind: 'rename'; readonly field: string; readonly name: string };

export function updateSpecOperation(edits: readonly SpecEdit[]): Operation {
  return {
    apply(draft) {
      const metadata = withSoundSpecs(draft.metadata);
      const before = defaultSpec(metadata).fields;
      const fields = edits.reduce((sofar, edit) => edited(metadata, sofar, edit), before);
      if (JSON.stringify(fields) === JSON.stringify(before)) return;
      draft.stage([
        {
          action: 'add-spec',
          spec: { specId: Math.max(...draft.metadata.partitionSpecs.map((spec) => spec.specId)) + 1, fields },
        },
        { action: 'set-default-spec', specId: LAST_ADDED },
      ]);
    },
  };
}

function edited(metadata: TableMetadata, fields: readonly PartitionField[], edit: SpecEdit): readonly PartitionField[] {
  if (edit.kind === 'add') return withField(metadata, fields, edit.term, edit.name);
  const target = findField(metadata, fields, edit.field);
  if (edit.kind === 'rename') return fields.map((field) => (field === target ? { ...field, name: edit.name } : field));
  // In v1, partition fields are known by their position, so one that is removed leaves a void in its place.
  if (metadata.formatVersion === 1)
    return fields.map((field) => (field === target ? { ...field, transform: { kind: 'void' } } : field));
  return fields.filter((field) => field !== target);
}

function findField(metadata: TableMetadata, fields: readonly PartitionField[], text: string): PartitionField {
  const schema = currentSchema(metadata);
  const isTerm = typeof text === 'string' && (text.includes('(') || schema.findField(text));
  const found =
    fields.find((field) => field.name === text) ??
    (isTerm && fields.find((field) => sameTerm(field, parseTerm(schema, text))));
  if (found) return found;
  throw new ValidationError(
    `The table has no partition field "${text}". ${suggest(
      String(text),
      fields.map((field) => field.name),
      'Its fields are',
    )}`,
  );
}

function withField(
  metadata: TableMetadata,
  fields: readonly PartitionField[],
  text: string,
  givenName?: string,
): PartitionField[] {
  const schema = currentSchema(metadata);
  const term = parseTerm(schema, text);
  // The spec asks that a field which was there before gets its id back.
  const earlier =
    metadata.formatVersion > 1
      ? metadata.partitionSpecs.flatMap((spec) => spec.fields).findLast((field) => sameTerm(field, term))
      : undefined;
  const fieldId = earlier?.fieldId ?? Math.max(metadata.lastPartitionId, ...fields.map((field) => field.fieldId)) + 1;
  const name = givenName ?? earlier?.name ?? defaultPartitionName(schema, term, true);
  const outOfTheWay = (field: PartitionField) =>
    field.name === name && field.transform.kind === 'void' ? { ...field, name: `${name}_${field.fieldId}` } : field;
  // A void that v1 left in the field's place makes way for it.
  const others = fields.filter((field) => field.fieldId !== fieldId || field.transform.kind !== 'void');
  return [...others.map(outOfTheWay), { ...term, fieldId, name }];
}

/** Replaces the whole order; no terms mean "unsorted". */
export function updateSortOrderOperation(terms: readonly string[]): Operation {
  return {
    apply(draft) {
      const { metadata } = draft;
      const fields = terms.map((text) => parseSortField(currentSchema(metadata), text));
      if (JSON.stringify(fields) === JSON.stringify(defaultSortOrder(metadata).fields)) return;
      const orderId = fields.length > 0 ? Math.max(0, ...metadata.sortOrders.map((order) => order.orderId)) + 1 : 0;
      draft.stage([
        { action: 'add-sort-order', sortOrder: { orderId, fields } },
        { action: 'set-default-sort-order', sortOrderId: LAST_ADDED },
      ]);
    },
  };
}
