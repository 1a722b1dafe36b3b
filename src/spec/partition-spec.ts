import { toHex } from '../support/bytes.js';
import { ValidationError } from '../support/errors.js';
import type { Json, JsonObject } from '../support/json.js';
import type { Datum } from './datum.js';
import type { AnySchema } from './schema.js';
import { checkTerm, sameTerm, type Term, termToString } from './terms.js';
import { parseTransform, transformToString } from './transforms.js';
import { WireObject } from './wire.js';

export const FIRST_PARTITION_FIELD_ID = 1000;

export interface PartitionField extends Term {
  readonly fieldId: number;
  readonly name: string;
}

export interface PartitionSpec {
  readonly specId: number;
  readonly fields: readonly PartitionField[];
}

/** A file's partition values, in the order of its spec's fields. */
export type PartitionTuple = readonly (Datum | null)[];

export function isUnpartitioned(spec: PartitionSpec): boolean {
  return spec.fields.every((field) => field.transform.kind === 'void');
}

/** Equal for two files exactly when they lie in the same partition of the same spec. */
export function partitionKey(specId: number, partition: PartitionTuple): string {
  let key = String(specId);
  for (const value of partition) {
    if (typeof value === 'string') key += `,${JSON.stringify(value)}`;
    else key += `,${value instanceof Uint8Array ? toHex(value) : Object.is(value, -0) ? '-0' : value}`;
  }
  return key;
}

/** The name that Java and PyIceberg give a new partition field; one added later also tells its size. */
export function defaultPartitionName(schema: AnySchema, { sourceId, transform }: Term, withSize: boolean): string {
  const column = schema.findColumnName(sourceId) as string;
  if (transform.kind === 'identity') return column;
  if (transform.kind === 'bucket') return `${column}_bucket${withSize ? `_${transform.count}` : ''}`;
  if (transform.kind === 'truncate') return `${column}_trunc${withSize ? `_${transform.width}` : ''}`;
  return `${column}_${transform.kind === 'void' ? 'null' : transform.kind}`;
}

export function checkPartitionSpec(schema: AnySchema, spec: PartitionSpec): void {
  spec.fields.forEach((field, index) => {
    checkTerm(schema, field);
    const earlier = spec.fields.slice(0, index);
    const isVoid = field.transform.kind === 'void';
    if (!isVoid && earlier.some((other) => sameTerm(other, field))) {
      throw new ValidationError(`The table would be partitioned by ${termToString(schema, field)} twice.`);
    }
    const isNamed = typeof field.name === 'string' && field.name !== '';
    if (!isNamed || earlier.some((other) => other.name === field.name || other.fieldId === field.fieldId)) {
      throw new ValidationError(`The partition field "${field.name}" needs a name and an id of its own.`);
    }
    const namesake = schema.findField(field.name);
    if (namesake && !isVoid && !(field.transform.kind === 'identity' && namesake.id === field.sourceId)) {
      throw new ValidationError(`The partition field "${field.name}" has the name of a column. Choose another name.`);
    }
  });
}

export function specFromJson(json: Json | undefined): PartitionSpec {
  const wire = new WireObject(json, 'a partition spec');
  return { specId: wire.optional('spec-id', 'integer') ?? 0, fields: wire.array('fields').map(partitionFieldFromJson) };
}

function partitionFieldFromJson(json: Json, index: number): PartitionField {
  const wire = new WireObject(json, 'a partition field');
  return {
    ...termFromJson(wire),
    fieldId: wire.optional('field-id', 'integer') ?? FIRST_PARTITION_FIELD_ID + index,
    name: wire.string('name'),
  };
}

export function specToJson(spec: PartitionSpec): JsonObject {
  const fields = spec.fields.map((field) => ({ ...termToJson(field), 'field-id': field.fieldId, name: field.name }));
  return { 'spec-id': spec.specId, fields };
}

/** A transform of several columns is kept as it came, though it cannot be evaluated. */
type WireTerm = Term & { readonly sourceIds?: readonly number[] };

export function termFromJson(wire: WireObject): WireTerm {
  const name = wire.string('transform');
  const sourceIds = wire.optional('source-ids', 'integers') ?? [];
  if (sourceIds.length > 1) return { sourceId: sourceIds[0], sourceIds, transform: { kind: 'unknown', name } };
  return { sourceId: sourceIds[0] ?? wire.integer('source-id'), transform: parseTransform(name) };
}

export function termToJson({ sourceId, sourceIds, transform }: WireTerm): JsonObject {
  const source = sourceIds ? { 'source-ids': [...sourceIds] } : { 'source-id': sourceId };
  return { ...source, transform: transformToString(transform) };
}
