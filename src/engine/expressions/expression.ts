import { compareDatums, type Datum } from '../../spec/datum.js';
import type { IcebergType } from '../../spec/types.js';
import type { Operator } from './operators.js';

/**
 * A filter bound to field ids, without NOT. It describes the rows for which the user's filter is true, so it is
 * two-valued: null satisfies only `is-null`, and NaN only `not-null`, `is-nan`, `not-eq` and `not-in`.
 */
export type Expression = Constant | Junction | Predicate;

export type Constant = { readonly op: 'true' } | { readonly op: 'false' };

export interface Junction {
  readonly op: 'and' | 'or';
  readonly operands: readonly Expression[];
}

export interface Predicate {
  readonly op: Operator;
  readonly fieldId: number;
  readonly type: IcebergType;
  /** None, one, or for `in` and `not-in` several, in order. Never NaN. */
  readonly values: readonly Datum[];
}

export const TRUE: Expression = { op: 'true' };
export const FALSE: Expression = { op: 'false' };

export function isPredicate(expression: Expression): expression is Predicate {
  return 'fieldId' in expression;
}

export function allOf(operands: readonly Expression[]): Expression {
  return junction('and', operands, FALSE, TRUE);
}

export function anyOf(operands: readonly Expression[]): Expression {
  return junction('or', mergeEqualities(operands), TRUE, FALSE);
}

function junction(
  op: 'and' | 'or',
  given: readonly Expression[],
  decisive: Expression,
  neutral: Expression,
): Expression {
  if (given.includes(decisive)) return decisive;
  const operands = given.flatMap((operand) =>
    operand === neutral ? [] : operand.op === op ? operand.operands : [operand],
  );
  return operands.length > 1 ? { op, operands } : (operands[0] ?? neutral);
}

/** `a = 1 OR a = 2 OR ...` becomes one look-up in a set. */
function mergeEqualities(operands: readonly Expression[]): Expression[] {
  const byField = new Map<number, Predicate[]>();
  const others = operands.filter((operand) => {
    if (operand.op !== 'eq' && operand.op !== 'in') return true;
    if (!byField.get(operand.fieldId)?.push(operand)) byField.set(operand.fieldId, [operand]);
    return false;
  });
  const merged = [...byField.values()].map(([first, ...rest]) =>
    rest.length === 0
      ? first
      : membership(
          'in',
          first,
          [first, ...rest].flatMap((predicate) => predicate.values),
        ),
  );
  return [...merged, ...others];
}

export function membership(
  op: 'in' | 'not-in',
  { fieldId, type }: Pick<Predicate, 'fieldId' | 'type'>,
  given: readonly Datum[],
): Expression {
  const values = distinctInOrder(given);
  if (values.length === 0) return op === 'in' ? FALSE : { op: 'not-null', fieldId, type, values };
  return { op: values.length > 1 ? op : op === 'in' ? 'eq' : 'not-eq', fieldId, type, values };
}

function distinctInOrder(datums: readonly Datum[]): Datum[] {
  // The runtime's own order of strings, which is much quicker, differs only where there are surrogates.
  if (typeof datums[0] === 'string' && !/[\ud800-\udfff]/.test(datums.join(''))) return [...new Set(datums)].sort();
  return datums.toSorted(compareDatums).filter((value, i, all) => i === 0 || compareDatums(value, all[i - 1]) !== 0);
}

export function predicatesOf(expression: Expression): Predicate[] {
  if (isPredicate(expression)) return [expression];
  return 'operands' in expression ? expression.operands.flatMap(predicatesOf) : [];
}

export function fieldIdsOf(expression: Expression): Set<number> {
  return new Set(predicatesOf(expression).map((predicate) => predicate.fieldId));
}
