// What is left of a filter, given what is known about some rows: those of a manifest, a file, a row group or a page.
import { compareDatums, type Datum } from '../../spec/datum.js';
import { type IcebergType, isFloatingPoint } from '../../spec/types.js';
import { allOf, anyOf, type Expression, FALSE, isPredicate, type Predicate, TRUE } from './expression.js';

/** Whatever is not ruled out here may be among the rows. */
export interface Knowledge {
  readonly mayHaveNull: boolean;
  readonly mayHaveNan: boolean;
  /** A value that is neither null nor NaN. Only these are within the bounds. */
  readonly mayHaveValue: boolean;
  readonly lower?: Datum;
  readonly upper?: Datum;
  readonly mayContain?: (value: Datum) => boolean;
}

export interface Counts {
  readonly valueCount?: number;
  readonly nullCount?: number;
  readonly nanCount?: number;
  readonly lower?: Datum;
  readonly upper?: Datum;
}

/** An absent count is unknown, not zero. Bounds that are NaN or upside down are ignored. */
export function knowledgeOfCounts(
  type: IcebergType,
  { valueCount, nullCount, nanCount, lower, upper }: Counts,
): Knowledge {
  const isBroken =
    Number.isNaN(lower) ||
    Number.isNaN(upper) ||
    (lower !== undefined && upper !== undefined && compareDatums(lower, upper) > 0);
  const others = valueCount === undefined ? Number.POSITIVE_INFINITY : valueCount - (nullCount ?? 0);
  return {
    mayHaveNull: nullCount !== 0,
    mayHaveNan: isFloatingPoint(type) && nanCount !== 0 && others !== 0,
    mayHaveValue: others !== (nanCount ?? 0),
    lower: isBroken ? undefined : lower,
    upper: isBroken ? undefined : upper,
  };
}

/** `FALSE` if no row can match, `TRUE` if all do, and otherwise the part that rows must still be tested by. */
export function residual(
  expression: Expression,
  knowledgeOf: (predicate: Predicate) => Knowledge | undefined,
): Expression {
  if (isPredicate(expression)) {
    const knowledge = knowledgeOf(expression);
    return knowledge ? decide(expression, knowledge) : expression;
  }
  if (!('operands' in expression)) return expression;
  const decisive = expression.op === 'and' ? FALSE : TRUE;
  const operands: Expression[] = [];
  for (const operand of expression.operands) {
    operands.push(residual(operand, knowledgeOf));
    if (operands.at(-1) === decisive) return decisive;
  }
  if (operands.every((operand, index) => operand === expression.operands[index])) return expression;
  return expression.op === 'and' ? allOf(operands) : anyOf(operands);
}

export function matchesNan({ op }: Predicate): boolean {
  return op === 'not-null' || op === 'is-nan' || op === 'not-eq' || op === 'not-in';
}

function decide(predicate: Predicate, knowledge: Knowledge): Expression {
  const { mayHaveNull, mayHaveNan, mayHaveValue } = knowledge;
  const [someValue, everyValue] = mayHaveValue ? testValues(predicate, knowledge) : [false, true];
  const [nullMatches, nanMatches] = [predicate.op === 'is-null', matchesNan(predicate)];
  if (!someValue && !(mayHaveNull && nullMatches) && !(mayHaveNan && nanMatches)) return FALSE;
  return everyValue && (!mayHaveNull || nullMatches) && (!mayHaveNan || nanMatches) ? TRUE : predicate;
}

type Verdict = readonly [some: boolean, every: boolean];

function opposite([some, every]: Verdict): Verdict {
  return [!every, !some];
}

function testValues({ op, values }: Predicate, knowledge: Knowledge): Verdict {
  if (op === 'is-null' || op === 'is-nan') return [false, false];
  if (op === 'not-null' || op === 'not-nan') return [true, true];
  if (op === 'eq' || op === 'in') return testMembership(values, knowledge);
  if (op === 'not-eq' || op === 'not-in') return opposite(testMembership(values, knowledge));
  const [value] = values;
  const low = knowledge.lower === undefined ? -1 : compareDatums(knowledge.lower, value);
  const high = knowledge.upper === undefined ? 1 : compareDatums(knowledge.upper, value);
  if (op === 'lt') return [low < 0, high < 0];
  if (op === 'lt-eq') return [low <= 0, high <= 0];
  if (op === 'gt') return [high > 0, low > 0];
  if (op === 'gt-eq') return [high >= 0, low >= 0];
  const [lowerHasIt, upperHasIt] = [knowledge.lower, knowledge.upper].map(
    (bound) => (bound as string | undefined)?.startsWith(value as string) ?? false,
  );
  const verdict: Verdict = [high >= 0 && (low <= 0 || lowerHasIt), lowerHasIt && upperHasIt];
  return op === 'starts-with' ? verdict : opposite(verdict);
}

/** Beyond this many candidates, a bucket or a bloom filter will hardly rule out them all. */
const MOST_PROBES = 1000;

function testMembership(values: readonly Datum[], { lower, upper, mayContain }: Knowledge): Verdict {
  let [first, end] = [0, values.length];
  while (lower !== undefined && first < end) {
    const middle = (first + end) >>> 1;
    if (compareDatums(values[middle], lower) < 0) first = middle + 1;
    else end = middle;
  }
  for (let i = first; i < values.length && (upper === undefined || compareDatums(values[i], upper) <= 0); i++) {
    if (!mayContain || i - first > MOST_PROBES || mayContain(values[i])) {
      return [true, lower !== undefined && upper !== undefined && compareDatums(lower, upper) === 0];
    }
  }
  return [false, false];
}
