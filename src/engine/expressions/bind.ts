import type { Datum } from '../../spec/datum.js';
import { type AnySchema, isSingleValued, pathName, requirePath } from '../../spec/schema.js';
import { isFloatingPoint, isOrdered, type NestedField, typeToString } from '../../spec/types.js';
import { InvalidDataError, InvalidFilterError } from '../../support/errors.js';
import { describeValue, isPlainObject } from '../../support/options.js';
import { allOf, anyOf, type Expression, FALSE, membership, TRUE } from './expression.js';
import { positionOf } from './literals.js';
import { Combination, Condition, isNan, isNull, notNull, type Operator } from './operators.js';
import { ColumnCondition, MAX_FILTER_DEPTH, parseFilter } from './parse.js';

export interface BindOptions {
  readonly caseSensitive?: boolean;
  /** Names a call that destroys rows, for which an empty filter must not mean "everything". */
  readonly guarding?: string;
}

type Path = readonly NestedField[];

// biome-ignore format: a table
const OPPOSITES: Record<Operator, Operator> = {
  'is-null': 'not-null', 'not-null': 'is-null', 'is-nan': 'not-nan', 'not-nan': 'is-nan', eq: 'not-eq', 'not-eq': 'eq',
  lt: 'gt-eq', 'gt-eq': 'lt', gt: 'lt-eq', 'lt-eq': 'gt', in: 'not-in', 'not-in': 'in',
  'starts-with': 'not-starts-with', 'not-starts-with': 'starts-with',
};

/** The rows for which a user's filter is true, by SQL's three-valued logic. */
export function bindFilter(
  filter: unknown,
  schema: AnySchema,
  { caseSensitive = true, guarding }: BindOptions = {},
): Expression {
  const resolve = (column: string | readonly string[]) =>
    requirePath(schema, column, caseSensitive, InvalidFilterError);
  const combine = (connective: string, operands: Expression[], negated: boolean) => {
    if (operands.length === 0 && guarding) {
      throw new InvalidFilterError(`The filter of ${guarding} is empty. To mean every row, write 'true'.`);
    }
    return (connective === 'and') !== negated ? allOf(operands) : anyOf(operands);
  };

  /** `path` is the column that the node is about, if it stands under one. */
  const bind = (node: unknown, path: Path | undefined, negated: boolean, depth: number): Expression => {
    if (depth > MAX_FILTER_DEPTH * 3)
      throw new InvalidFilterError(`A filter can nest at most ${MAX_FILTER_DEPTH} levels deep.`);
    if (node instanceof Combination) {
      if (node.connective === 'not') return bind(node.operands[0], path, !negated, depth + 1);
      return combine(
        node.connective,
        flatten(node).map((operand) => bind(operand, path, negated, depth + 1)),
        negated,
      );
    }
    if (isPlainObject(node) && (!path || path.at(-1)?.type.kind === 'struct')) {
      const pathOf = (name: string) => resolve(path ? [...path.map((field) => field.name), name] : name);
      return combine(
        'and',
        Object.entries(node).map(([name, test]) => bind(test, pathOf(name), negated, depth + 1)),
        negated,
      );
    }
    if (path) return bindCondition(conditionOf(node, path), path, negated);
    if (node instanceof ColumnCondition) {
      return bindCondition(
        node.condition,
        schema.findPath(node.column, caseSensitive) ?? resolve(node.column.join('.')),
        negated,
      );
    }
    if (typeof node === 'boolean' && depth > 0) return node !== negated ? TRUE : FALSE;
    if (typeof node === 'string')
      return node.trim() ? bind(parseFilter(node), path, negated, depth + 1) : combine('and', [], negated);
    throw new InvalidFilterError(
      `A filter is text such as "id = 1", or an object such as { id: 1 }; not ${describeValue(node)}.`,
    );
  };
  return bind(filter, undefined, false, 0);
}

/** The operands of `or(or(or(...)))` side by side, found without recursion. */
function flatten(combination: Combination): unknown[] {
  const operands: unknown[] = [];
  for (const pending: unknown[] = [combination]; pending.length > 0; ) {
    const node = pending.pop();
    if (
      node instanceof Combination &&
      node.connective === combination.connective &&
      (node === combination || node.operands.length > 0)
    ) {
      for (let i = node.operands.length - 1; i >= 0; i--) pending.push(node.operands[i]);
    } else operands.push(node);
  }
  return operands;
}

function conditionOf(test: unknown, path: Path): Condition {
  if (test instanceof Condition) return test;
  if (test === isNull || test === notNull || test === isNan) return (test as typeof isNull)();
  if (Array.isArray(test))
    throw new InvalidFilterError(`The filter on "${pathName(path)}" is an array. Use isIn([...]).`);
  return test === null ? isNull() : new Condition('eq', [test]);
}

function bindCondition({ operator, values }: Condition, path: Path, negated: boolean): Expression {
  const field = path[path.length - 1];
  const refuse = (reason: string): never => {
    throw new InvalidFilterError(`In the filter on "${pathName(path)}": ${reason}.`);
  };
  if (!isSingleValued(path)) refuse('it lies in a list or map, so a row has no single value of it');
  if (values.includes(undefined)) refuse('a value is undefined. Give one, or null to find nulls');
  const op = negated ? OPPOSITES[operator] : operator;
  const { type } = field;
  const test = (tested: Operator, datums: Datum[] = []): Expression => ({
    op: tested,
    fieldId: field.id,
    type,
    values: datums,
  });
  if (op === 'is-null' || op === 'not-null') return test(op);
  if (op === 'is-nan' || op === 'not-nan')
    return isFloatingPoint(type) ? test(op) : refuse(`a ${typeToString(type)} is never NaN`);
  if (!isOrdered(type)) refuse(`a ${typeToString(type)} can only be tested for null`);
  if (op.endsWith('starts-with') && type.kind !== 'string') refuse('only a string has a prefix');
  if (op !== 'in' && op !== 'not-in' && values[0] === null)
    refuse('nothing compares with null. Use isNull() or notNull()');
  try {
    if (op === 'in' || op === 'not-in' || op === 'eq' || op === 'not-eq') {
      const positions = values.flatMap((value) => (value === null ? [] : [positionOf(type, value)]));
      const datums = positions.flatMap((position) =>
        position !== 'below-all' && 'at' in position ? [position.at] : [],
      );
      if (op === 'in' || op === 'eq') return membership('in', { fieldId: field.id, type }, datums);
      return values.includes(null) ? FALSE : membership('not-in', { fieldId: field.id, type }, datums);
    }
    const position = positionOf(type, values[0]);
    const isLess = op === 'lt' || op === 'lt-eq';
    if (position === 'below-all') return isLess ? FALSE : test('not-null');
    const compared = 'at' in position ? test(op, [position.at]) : test(isLess ? 'lt-eq' : 'gt', [position.above]);
    // `NaN < 5` is false rather than unknown, so its negation holds.
    return negated && isFloatingPoint(type) ? anyOf([compared, test('is-nan')]) : compared;
  } catch (error) {
    if (error instanceof InvalidDataError) refuse(error.message);
    throw error;
  }
}
