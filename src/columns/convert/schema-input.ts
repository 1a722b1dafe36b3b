import { assignFieldIds } from '../../spec/field-ids.js';
import { type AnySchema, Schema } from '../../spec/schema.js';
import { schemaFromJson } from '../../spec/schema-json.js';
import { ValidationError } from '../../support/errors.js';
import { describeValue, isPlainObject } from '../../support/options.js';
import { type ArrowSchemaLike, fieldsOfArrow, isArrowSchema } from './arrow-in.js';

/** A schema in the JSON form of the Iceberg spec. */
export interface JsonSchema {
  readonly type: string;
  readonly fields: readonly object[];
}

export type SchemaInput = AnySchema | ArrowSchemaLike | JsonSchema;

export function toSchema(given: SchemaInput): AnySchema {
  if (given instanceof Schema) return given;
  if (isPlainObject(given) && given.type === 'struct') return schemaFromJson(given);
  if (!isArrowSchema(given)) {
    throw new ValidationError(
      `The schema is ${describeValue(given)}. Give schema({ id: t.long() }), a table's schema(), an Arrow schema or Iceberg's JSON.`,
    );
  }
  let lastId = 0;
  return new Schema(assignFieldIds(fieldsOfArrow(given), () => ++lastId));
}
