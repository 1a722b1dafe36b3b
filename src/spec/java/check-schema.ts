import { ValidationError } from '../../support/errors.js';
import { stringifyJson } from '../../support/json.js';
import { describeValue } from '../../support/options.js';
import { type AnySchema, isSingleValued, pathName } from '../schema.js';
import {
  type IcebergType,
  isFloatingPoint,
  isOrdered,
  isPrimitive,
  MAX_TYPE_DEPTH,
  type NestedField,
  sameType,
  typeToString,
} from '../types.js';
import { loadableDefault } from './defaults.js';
import { EDGE_ALGORITHMS, hasLoadableAlgorithm, hasLoadableCrs } from './geo-types.js';
import { checkJsonLimits, checkRange, refuseForJava } from './limits.js';
import { homonyms } from './names.js';

/** Refuses what Java cannot parse. A fault that `before` already has may stay, or the table could never change again. */
export function checkLoadableSchema(schema: AnySchema, before?: AnySchema): void {
  for (const id of schema.fieldIds()) {
    const path = schema.findPath(id) as NestedField[];
    const field = path[path.length - 1];
    const earlier = before?.findField(id);
    if (field === earlier) continue;
    const column = `Column "${pathName(path)}"`;
    checkRange(`${column}'s field id`, id, 0);
    if (path.length > MAX_TYPE_DEPTH)
      throw new ValidationError(`Types can nest at most ${MAX_TYPE_DEPTH} levels deep.`);
    checkJsonLimits(field.name);
    checkJsonLimits(field.doc);
    if (field.type.kind === 'unknown' && field.required) throw new ValidationError(`${column} must be optional.`);
    if (!earlier || !isPrimitive(field.type) || !sameType(earlier.type, field.type)) checkGeoType(column, field.type);
    checkDefault(column, field, earlier, 'initialDefault');
    checkDefault(column, field, earlier, 'writeDefault');
  }
  const known = before ? homonyms(before).map(([{ full }]) => full) : [];
  const shared = homonyms(schema).find(([{ full }]) => !known.includes(full));
  if (shared)
    refuseForJava(`The schema has two fields whose dotted name is "${shared[0].full}"`, 'Rename one of them.');
  for (const id of schema.identifierFieldIds) checkIdentifierField(schema, id);
}

function checkDefault(
  column: string,
  field: NestedField,
  earlier: NestedField | undefined,
  which: 'initialDefault' | 'writeDefault',
): void {
  const json = field[which];
  if (json === undefined || json === null) return;
  checkJsonLimits(json);
  if (loadableDefault(field.type, json) !== undefined) return;
  if (earlier?.type.kind === field.type.kind && stringifyJson(earlier[which]) === stringifyJson(json)) return;
  if (!isPrimitive(field.type)) {
    refuseForJava(`${column} is a ${field.type.kind} with a default`, 'Leave the default out, and make it optional.');
  }
  const remedy = isOrdered(field.type) ? "Give it in the spec's JSON single-value form." : 'It can only be null.';
  throw new ValidationError(
    `${column} has the default ${describeValue(json)}, which is no ${typeToString(field.type)}. ${remedy}`,
  );
}

function checkGeoType(column: string, type: IcebergType): void {
  if (!hasLoadableCrs(type)) {
    refuseForJava(
      `${column} is a ${typeToString(type)}, whose CRS is unclear`,
      "Give an identifier such as 'EPSG:4326'.",
    );
  }
  if (!hasLoadableAlgorithm(type)) {
    refuseForJava(
      `${column} is a ${typeToString(type)}, whose algorithm is unknown`,
      `Give one of ${EDGE_ALGORITHMS.join(', ')}.`,
    );
  }
}

function checkIdentifierField(schema: AnySchema, id: number): void {
  const path = schema.findPath(id);
  if (!path)
    throw new ValidationError(`The identifier field ${id} is not in the schema. Change the identifier fields first.`);
  const { type } = path[path.length - 1];
  if (!isOrdered(type) || isFloatingPoint(type) || !isSingleValued(path) || path.some((field) => !field.required)) {
    throw new ValidationError(
      `"${pathName(path)}" cannot be an identifier field: it must be required and primitive, no float or double, and in no list, map or optional struct.`,
    );
  }
}
