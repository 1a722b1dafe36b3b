// Filters as the REST spec's predicates, and back.
import { bindFilter } from '../../engine/expressions/bind.js';
import {
  allOf,
  anyOf,
  type Expression,
  FALSE,
  isPredicate,
  type Predicate,
  TRUE,
} from '../../engine/expressions/expression.js';
import { Combination, Condition, type Operator, type RowFilter } from '../../engine/expressions/operators.js';
import { defaultFromJson, defaultToJson } from '../../spec/default-values.js';
import type { AnySchema } from '../../spec/schema.js';
import type { Snapshot } from '../../spec/snapshot.js';
import { currentSchema, schemaOfSnapshot, type TableMetadata } from '../../spec/table-metadata.js';
import { isOrdered, typeToString } from '../../spec/types.js';
import { fromDatum } from '../../spec/values.js';
import { WireObject } from '../../spec/wire.js';
import { UnsupportedFeatureError } from '../../support/errors.js';
import { type Json, stringifyJson } from '../../support/json.js';
import { isPlainObject } from '../../support/options.js';

const UNARY: readonly string[] = ['is-null', 'not-null', 'is-nan', 'not-nan'];
const SETS: readonly string[] = ['in', 'not-in'];
const COMPARISONS: readonly string[] = ['eq', 'not-eq', 'lt', 'lt-eq', 'gt', 'gt-eq', 'starts-with', 'not-starts-with'];
const MAX_VALUES = 1000;

/**
 * A predicate that holds for at least the filter's rows; `undefined` where that is all of them. Whatever a server might
 * read otherwise is left out, as the client applies the whole filter anyway.
 */
export function filterToJson(filter: Expression, metadata: TableMetadata, snapshot: Snapshot): Json | undefined {
  const schema = currentSchema(metadata);
  // Servers differ in which of the two they look a name up in.
  const schemas = [schema, schemaOfSnapshot(metadata, snapshot)];
  const widen = (part: Expression): Expression => {
    if (isPredicate(part)) return isPortable(part, schemas) ? part : TRUE;
    return 'operands' in part ? (part.op === 'and' ? allOf : anyOf)(part.operands.map(widen)) : part;
  };
  const widened = widen(filter);
  return widened === TRUE ? undefined : expressionToJson(widened, schema);
}

function isPortable({ op, fieldId, type, values }: Predicate, schemas: readonly AnySchema[]): boolean {
  const name = schemas[0].findColumnName(fieldId);
  const meansTheSame = (schema: AnySchema) => {
    const field = name === undefined ? undefined : schema.findField(name);
    return field?.id === fieldId && typeToString(field.type) === typeToString(type);
  };
  if (!isOrdered(type) || !schemas.every(meansTheSame) || values.length > MAX_VALUES) return false;
  // Java's planner fails on these where a partition value is null.
  if (op === 'not-in' || op === 'not-starts-with') return false;
  // A required field is null where the struct around it is, which Java has not always known.
  if (op === 'is-null') return schemas[0].findPath(fieldId)?.length === 1;
  // Java orders -0 below 0 and UUIDs as signed numbers, and JSON has no infinity.
  if (type.kind === 'float' || type.kind === 'double')
    return values.every((value) => value !== 0 && Number.isFinite(value));
  return !values.some((value) => value instanceof Uint8Array);
}

function expressionToJson(expression: Expression, schema: AnySchema): Json {
  if ('operands' in expression) {
    const join = (parts: readonly Expression[]): Json => {
      if (parts.length === 1) return expressionToJson(parts[0], schema);
      const half = parts.length >> 1;
      return { type: expression.op, left: join(parts.slice(0, half)), right: join(parts.slice(half)) };
    };
    return join(expression.operands);
  }
  if (!isPredicate(expression)) return expression !== FALSE;
  const { op, fieldId, type } = expression;
  const values = expression.values.map((datum) => defaultToJson(type, fromDatum(type, datum, 'string')));
  // The form with `term` is deprecated, but it is the one that released servers read.
  return { type: op, term: schema.findColumnName(fieldId), ...(SETS.includes(op) ? { values } : { value: values[0] }) };
}

/** A task's residual filter. One that cannot be understood is refused, as it may be there to hide rows. */
export function filterFromJson(json: Json, schema: AnySchema): Expression {
  return boundOf(json, schema, false);
}

function boundOf(json: Json | undefined, schema: AnySchema, isNegated: boolean): Expression {
  const constant = (value: boolean) => (value === isNegated ? FALSE : TRUE);
  if (typeof json === 'boolean') return constant(json);
  const wire = new WireObject(json, 'a residual filter');
  const op = wire.string('type');
  if (op === 'true' || op === 'false') return constant(op === 'true');
  if (op === 'not') return boundOf(wire.raw('child'), schema, !isNegated);
  if (op === 'and' || op === 'or') {
    const operands = [wire.raw('left'), wire.raw('right')].map((side) => boundOf(side, schema, isNegated));
    return (op === 'and') === isNegated ? anyOf(operands) : allOf(operands);
  }
  const field = schema.findField(referenceOf(wire.raw('term') ?? wire.raw('child') ?? wire.raw('left')) ?? '');
  const literals = literalsOf(op, wire);
  if (!field || !literals || literals.some((literal) => literal === undefined || typeof literal === 'object')) {
    throw new UnsupportedFeatureError(
      `The catalog's scan plan has a filter that is not supported: ${stringifyJson(wire.json).slice(0, 200)}.`,
    );
  }
  const values = literals.map((literal) => defaultFromJson(field.type, literal, 'initialDefault'));
  const test = { [schema.findColumnName(field.id) as string]: new Condition(op as Operator, values) };
  return bindFilter((isNegated ? new Combination('not', [test]) : test) as RowFilter, schema, { caseSensitive: true });
}

function referenceOf(json: Json | undefined): string | number | undefined {
  if (typeof json === 'string') return json;
  if (!isPlainObject(json) || json.type !== 'reference') return undefined;
  const wire = new WireObject(json, 'a reference');
  return wire.optional('id', 'integer') ?? wire.optional('name', 'string') ?? wire.optional('term', 'string');
}

function literalsOf(op: string, wire: WireObject): (Json | undefined)[] | undefined {
  const plain = (json: Json | undefined) =>
    isPlainObject(json) && json.type === 'literal' ? (json.value as Json) : json;
  if (UNARY.includes(op)) return [];
  if (COMPARISONS.includes(op)) return [plain(wire.raw('value') ?? wire.raw('right'))];
  const values = wire.raw('values');
  const list = isPlainObject(values) ? values.values : values;
  return SETS.includes(op) && Array.isArray(list) ? list.map(plain) : undefined;
}
