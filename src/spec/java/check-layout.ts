import { ValidationError } from '../../support/errors.js';
import { FIRST_PARTITION_FIELD_ID, type PartitionField, type PartitionSpec } from '../partition-spec.js';
import type { AnySchema } from '../schema.js';
import { currentSchema, defaultSortOrder, type TableMetadata } from '../table-metadata.js';
import { checkTerm, sameTerm, type Term } from '../terms.js';
import { transformToString } from '../transforms.js';
import { isOrdered, typeToString } from '../types.js';
import { checkJsonLimits, checkRange, refuseForJava } from './limits.js';
import { hasOtherColumnsName } from './names.js';

/** Java binds every spec, and the default sort order, to the current schema. `base` has been mended. */
export function checkLoadableLayout(metadata: TableMetadata, base: TableMetadata): void {
  const schema = currentSchema(metadata);
  const hasOtherSource = ({ sourceId }: Term) =>
    schema.findField(sourceId)?.type.kind !== currentSchema(base).findField(sourceId)?.type.kind;
  const known = base.partitionSpecs.flatMap((spec) => spec.fields);
  for (const spec of metadata.partitionSpecs) {
    const isNew = !base.partitionSpecs.includes(spec);
    if (isNew) checkNewSpec(metadata, spec, known);
    for (const field of spec.fields) {
      checkBinds(schema, field, spec.specId === metadata.defaultSpecId);
      if (schema.findField(field.sourceId) && (isNew || hasOtherSource(field))) checkTerm(schema, field);
    }
  }
  for (const order of metadata.sortOrders) {
    if (!base.sortOrders.includes(order)) order.fields.forEach(checkOneSource);
  }
  const isNewOrder = metadata.defaultSortOrderId !== base.defaultSortOrderId;
  for (const field of defaultSortOrder(metadata).fields) {
    if (isNewOrder || hasOtherSource(field)) checkHasPrimitiveSource(schema, field);
  }
}

function checkNewSpec(metadata: TableMetadata, spec: PartitionSpec, known: readonly PartitionField[]): void {
  const all = metadata.partitionSpecs.flatMap((each) => each.fields);
  spec.fields.forEach((field, index) => {
    const { name, fieldId } = field;
    const earlier = spec.fields.slice(0, index);
    const isUsable = typeof name === 'string' && name !== '' && name.isWellFormed();
    if (!isUsable || earlier.some((other) => other.name === name || other.fieldId === fieldId)) {
      throw new ValidationError(`The partition field "${name}" needs a name and an id of its own.`);
    }
    checkJsonLimits(name);
    if (known.some((other) => other.fieldId === fieldId && isSameField(other, field))) return;
    checkOneSource(field);
    // Lower ids are those of a manifest's own fields.
    checkRange(`The id of the partition field "${name}"`, fieldId, FIRST_PARTITION_FIELD_ID);
    const rival = all.find((other) => other.fieldId === fieldId && !isSameField(other, field));
    if (rival) {
      refuseForJava(
        `The table would have two partition fields with the id ${fieldId}, "${rival.name}" and "${name}"`,
        'Give the new one an id above "last-partition-id".',
      );
    }
    const schema = currentSchema(metadata);
    if (schema.findField(field.sourceId)) checkHasPrimitiveSource(schema, field);
  });
}

/** A field that v1 has voided is still the same field. */
function isSameField(a: Term, b: Term): boolean {
  return sameTerm(a, b) || (a.sourceId === b.sourceId && (a.transform.kind === 'void' || b.transform.kind === 'void'));
}

function checkOneSource(term: Term): void {
  checkRange('A source id', term.sourceId, 0);
  if ('sourceIds' in term) {
    refuseForJava(`The transform ${transformToString(term.transform)} has several sources`, 'Give it one column.');
  }
}

function checkBinds(schema: AnySchema, field: PartitionField, isDefault: boolean): void {
  if (hasOtherColumnsName(schema, field)) {
    refuseForJava(
      `A column would have the name of the table's ${isDefault ? '' : 'earlier '}partition field "${field.name}"`,
      'Choose another name.',
    );
  }
  if (isDefault && field.transform.kind === 'unknown') checkHasPrimitiveSource(schema, field);
}

/** Java asks this even of a transform that is void or that it does not know. */
function checkHasPrimitiveSource(schema: AnySchema, { sourceId, transform }: Term): void {
  const source = schema.findField(sourceId);
  if (source && !isOrdered(source.type)) {
    const column = `"${schema.findColumnName(sourceId)}", a ${typeToString(source.type)}`;
    throw new ValidationError(`${transformToString(transform)} does not apply to ${column}.`);
  }
  checkTerm(schema, { sourceId, transform: { kind: 'identity' } });
}
