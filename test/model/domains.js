// Columns with few but awkward values, and random filters over them with their meaning worked out in plain JavaScript.
import { and, eq, gt, gte, isIn, isNan, isNull, lt, lte, ne, not, notIn, notNull, or, startsWith, t } from 'icecore';

const bytes = (text) => Buffer.from(text);
const byCodePoint = (a, b) => Buffer.compare(bytes(a), bytes(b));
const numerically = (a, b) => (Number(a) < Number(b) ? -1 : Number(a) > Number(b) ? 1 : 0);
const natively = (a, b) => (a < b ? -1 : a > b ? 1 : 0);
const LONG_TEXT = 'abcdefghijklmnop';

/** Timestamps are text, as a scan with `timestamps: 'string'` gives them. */
export const DOMAINS = {
  int: {
    type: t.int(),
    values: [-2147483648, -11, -10, -1, 0, 1, 9, 10, 11, 2147483647],
    compare: natively,
    transforms: ['identity(_)', 'bucket(3, _)', 'truncate(8, _)'],
  },
  long: {
    type: t.long(),
    values: [-(2n ** 63n), -(2n ** 53n) - 1n, -11n, -1n, 0n, 1n, 10n, 2n ** 32n, 2n ** 53n + 1n, 2n ** 63n - 1n],
    compare: natively,
    transforms: ['identity(_)', 'bucket(3, _)', 'truncate(8, _)'],
  },
  float: {
    type: t.float(),
    values: [Number.NEGATIVE_INFINITY, -1.5, -0, 0, 0.25, 3, Number.NaN],
    compare: natively,
    transforms: ['identity(_)'],
  },
  double: {
    type: t.double(),
    values: [-1e300, -1.5, -0, 0, 0.1, 3, Number.POSITIVE_INFINITY, Number.NaN],
    compare: natively,
    transforms: ['identity(_)'],
  },
  decimal: {
    type: t.decimal(9, 2),
    values: ['-9999999.99', '-2.56', '-1.28', '-0.01', '0.00', '0.49', '0.50', '1.28'],
    compare: numerically,
    transforms: ['identity(_)', 'bucket(3, _)', 'truncate(37, _)'],
  },
  string: {
    type: t.string(),
    values: [
      '',
      '\0',
      'a',
      'ab',
      'abc',
      LONG_TEXT,
      `${LONG_TEXT}q`,
      `${LONG_TEXT}z`,
      'b/c',
      '\ue000',
      '\ufeffx',
      '😀',
      '😀😀z',
    ],
    compare: byCodePoint,
    transforms: ['identity(_)', 'bucket(3, _)', 'truncate(2, _)'],
  },
  date: {
    type: t.date(),
    values: ['0001-01-01', '1969-11-15', '1969-12-31', '1970-01-01', '1970-01-02', '2026-08-03', '2026-08-31'],
    compare: natively,
    transforms: ['identity(_)', 'year(_)', 'month(_)', 'day(_)', 'bucket(3, _)'],
  },
  timestamp: {
    type: t.timestamp(),
    values: [
      '1969-11-15T00:00:00.000000',
      '1969-12-31T23:59:59.999999',
      '1970-01-01T00:00:00.000000',
      '2026-08-03T10:00:00.000000',
      '2026-08-03T10:59:59.999999',
      '9999-12-31T23:59:59.999999',
    ],
    compare: natively,
    transforms: ['identity(_)', 'year(_)', 'month(_)', 'day(_)', 'hour(_)', 'bucket(3, _)'],
  },
  uuid: {
    type: t.uuid(),
    values: ['10', '70', 'f0'].map((first) => `${first}9c3e09-677c-4bbd-a479-3f349cb785e7`),
    compare: natively,
    transforms: ['identity(_)', 'bucket(2, _)'],
  },
  boolean: { type: t.boolean(), values: [false, true], compare: natively, transforms: ['identity(_)'] },
};

/** Each gives `true`, `false` or, for unknown, `null`. */
const COMPARISONS = [
  [eq, (order) => order === 0],
  [ne, (order) => order !== 0],
  [lt, (order) => order < 0],
  [lte, (order) => order <= 0],
  [gt, (order) => order > 0],
  [gte, (order) => order >= 0],
];

function randomCondition(random, kind) {
  const { values, compare } = DOMAINS[kind];
  const literal = () => random.pick(values.filter((value) => !Number.isNaN(value)));
  const known = (test) => (value) => (value === null ? null : test(value));
  const order = (value, other) => (Number.isNaN(value) ? Number.NaN : compare(value, other));
  const choice = random.int(12);
  if (choice === 0) return [isNull(), (value) => value === null];
  if (choice === 1) return [notNull(), (value) => value !== null];
  if (choice === 2 && (kind === 'float' || kind === 'double')) return [isNan(), known(Number.isNaN)];
  if (choice === 2 && kind === 'string') {
    const prefix = literal();
    return [startsWith(prefix), known((value) => value.startsWith(prefix))];
  }
  if (choice <= 4) {
    const list = random.array(1 + random.int(3), literal);
    const isListed = (value) => list.some((other) => order(value, other) === 0);
    return choice === 4 ? [notIn(list), known((value) => !isListed(value))] : [isIn(list), known(isListed)];
  }
  const [[operator, holds], other] = [random.pick(COMPARISONS), literal()];
  return [operator(other), known((value) => holds(order(value, other)))];
}

/** `columns` are `{ name, kind }`. Returns the filter, and a test that is `true` for the rows that it must match. */
export function randomFilter(random, columns, depth = 2) {
  const choice = depth === 0 ? 0 : random.int(5);
  if (choice <= 1) {
    const { name, kind } = random.pick(columns);
    const [condition, test] = randomCondition(random, kind);
    return { filter: { [name]: condition }, test: (row) => test(row[name]) };
  }
  const [a, b] = random.array(2, () => randomFilter(random, columns, depth - 1));
  if (choice === 2) return { filter: not(a.filter), test: (row) => (a.test(row) === null ? null : !a.test(row)) };
  const decisive = choice === 3;
  const test = (row) => {
    const results = [a.test(row), b.test(row)];
    return results.includes(decisive) ? decisive : results.includes(null) ? null : !decisive;
  };
  return { filter: (decisive ? or : and)(a.filter, b.filter), test };
}

export function randomValue(random, { kind, required }) {
  return !required && random.chance(0.2) ? null : random.pick(DOMAINS[kind].values);
}
