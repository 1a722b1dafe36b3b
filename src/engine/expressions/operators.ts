// Row filters as users write them. Operators are instances of classes, so nothing parsed from a request can be one.
import type { UntypedRow } from '../../spec/schema.js';

// biome-ignore format: one line per family
export type Operator =
  | 'is-null' | 'not-null' | 'is-nan' | 'not-nan'
  | 'eq' | 'not-eq' | 'lt' | 'lt-eq' | 'gt' | 'gt-eq'
  | 'in' | 'not-in' | 'starts-with' | 'not-starts-with';

/** A test of one column's value. */
export class Condition<Value = unknown> {
  readonly #operator: Operator;
  readonly values: readonly Value[];

  constructor(operator: Operator, values: readonly Value[]) {
    this.#operator = operator;
    this.values = values;
  }

  get operator(): Operator {
    return this.#operator;
  }
}

/** `and`, `or` or `not` of filters, or of conditions on one column. */
export class Combination<Operand = unknown> {
  readonly #connective: 'and' | 'or' | 'not';
  readonly operands: readonly Operand[];

  constructor(connective: 'and' | 'or' | 'not', operands: readonly Operand[]) {
    this.#connective = connective;
    this.operands = operands;
  }

  get connective(): 'and' | 'or' | 'not' {
    return this.#connective;
  }
}

/** What may stand for a column's value in a filter. */
type Literal<Value> = Value extends Date
  ? Date | string
  : Value extends bigint
    ? bigint | number
    : Value extends string
      ? string | number | bigint | Date
      : Value;

type ValueTest<Value> = Value | null | Condition<Value> | Combination<ValueTest<Value>>;

type ColumnFilter<Value> = unknown extends Value
  ? NonNullable<unknown> | null
  :
      | ValueTest<Literal<NonNullable<Value>>>
      | (NonNullable<Value> extends Record<string, unknown> ? FilterObject<NonNullable<Value>> : never);

/** Every entry must hold. A key may be a dotted path into structs. */
export type FilterObject<Row> = { readonly [Name in keyof Row]?: ColumnFilter<Row[Name]> } & {
  readonly [path: `${string}.${string}`]: NonNullable<unknown> | null;
};

/** Text in PyIceberg's grammar, an object of columns, or `and`, `or` or `not` of those. */
export type RowFilter<Row = UntypedRow> = string | FilterObject<Row> | Combination<RowFilter<Row>>;

export const eq = <Value>(value: Value): Condition<Value> => new Condition('eq', [value]);
export const ne = <Value>(value: Value): Condition<Value> => new Condition('not-eq', [value]);
export const gt = <Value>(value: Value): Condition<Value> => new Condition('gt', [value]);
export const gte = <Value>(value: Value): Condition<Value> => new Condition('gt-eq', [value]);
export const lt = <Value>(value: Value): Condition<Value> => new Condition('lt', [value]);
export const lte = <Value>(value: Value): Condition<Value> => new Condition('lt-eq', [value]);
export const startsWith = (prefix: string): Condition<string> => new Condition('starts-with', [prefix]);
export const isNull = (): Condition<never> => new Condition('is-null', []);
export const notNull = (): Condition<never> => new Condition('not-null', []);
export const isNan = (): Condition<never> => new Condition('is-nan', []);

type Values<Value> = readonly Value[] | ReadonlySet<Value>;

function listOf<Value>(given: readonly unknown[]): Value[] {
  const [first] = given;
  return [...(given.length === 1 && (Array.isArray(first) || first instanceof Set) ? first : given)];
}

/** Matches any of the values, so an empty list matches nothing. */
export function isIn<Value>(values: Values<Value>): Condition<Value>;
export function isIn<Value>(...values: Value[]): Condition<Value>;
export function isIn(...given: unknown[]): Condition {
  return new Condition('in', listOf(given));
}

/** Matches a value that is none of these. As in SQL, it never matches null. */
export function notIn<Value>(values: Values<Value>): Condition<Value>;
export function notIn<Value>(...values: Value[]): Condition<Value>;
export function notIn(...given: unknown[]): Condition {
  return new Condition('not-in', listOf(given));
}

export const and = <Operands extends unknown[]>(...operands: Operands): Combination<Operands[number]> =>
  new Combination('and', operands);
export const or = <Operands extends unknown[]>(...operands: Operands): Combination<Operands[number]> =>
  new Combination('or', operands);
export const not = <Operand>(operand: Operand): Combination<Operand> => new Combination('not', [operand]);
