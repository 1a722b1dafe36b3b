// A query's conditions as a filter that keeps at least the rows that DuckDB would. DuckDB still applies them itself.
import { bindFilter } from '../../../engine/expressions/bind.js';
import { allOf, anyOf, type Expression, TRUE } from '../../../engine/expressions/expression.js';
import { Condition, type Operator } from '../../../engine/expressions/operators.js';
import { ColumnCondition } from '../../../engine/expressions/parse.js';
import type { AnySchema } from '../../../spec/schema.js';
import { isFloatingPoint, isOrdered, type NestedField } from '../../../spec/types.js';
import { ValidationError } from '../../../support/errors.js';
import type { Bindings } from '../syntax/parameters.js';
import { folded } from '../syntax/tokens.js';
import type { SqlNode } from '../syntax/tree.js';
import type { Twins } from '../twins/marks.js';
import { literalFor } from './literals.js';
import type { RowCondition } from './table-uses.js';

export interface PruningScope {
  readonly schema: AnySchema;
  /** What the query calls the table, folded. */
  readonly alias: string;
  /** What it calls any table, folded. */
  readonly aliases: ReadonlySet<string>;
  readonly bindings: Bindings;
  readonly twins: Twins;
}

/** The operator, its negation, and the same two with the sides swapped. DuckDB's order is total, so negation is exact. */
const COMPARISONS = new Map<string | undefined, readonly Operator[]>([
  ['COMPARE_EQUAL', ['eq', 'not-eq', 'eq', 'not-eq']],
  ['COMPARE_NOTEQUAL', ['not-eq', 'eq', 'not-eq', 'eq']],
  ['COMPARE_LESSTHAN', ['lt', 'gt-eq', 'gt', 'lt-eq']],
  ['COMPARE_LESSTHANOREQUALTO', ['lt-eq', 'gt', 'gt-eq', 'lt']],
  ['COMPARE_GREATERTHAN', ['gt', 'lt-eq', 'lt', 'gt-eq']],
  ['COMPARE_GREATERTHANOREQUALTO', ['gt-eq', 'lt', 'lt-eq', 'gt']],
]);
const DEEPEST = 64;

type Path = readonly NestedField[];

export function pruningFilter(conditions: readonly RowCondition[], scope: PruningScope): Expression {
  return allOf(conditions.map((condition) => lower(condition, scope)));
}

function lower(condition: RowCondition, scope: PruningScope): Expression {
  const predicate = (path: Path, operator: Operator, values: unknown[] = []): Expression => {
    const names = path.map((field) => field.name);
    try {
      const test = bindFilter(new ColumnCondition(names, new Condition(operator, values)), scope.schema);
      const keepsNan = (operator === 'gt' || operator === 'gt-eq') && isFloatingPoint(path[path.length - 1].type);
      // DuckDB orders NaN above every number.
      return keepsNan ? anyOf([test, predicate(path, 'is-nan')]) : test;
    } catch (error) {
      if (error instanceof ValidationError) return TRUE;
      throw error;
    }
  };

  /** All operands must be understood, as one of them can change how the others are compared. */
  const compare = (
    [column, ...constants]: readonly (SqlNode | undefined)[],
    build: (path: Path, values: unknown[]) => Expression,
  ): Expression => {
    const path = columnOf(column, condition, scope);
    const values = constants.map((node) => path && literalFor(path[path.length - 1].type, node, scope.bindings));
    return path && !values.includes(undefined) ? build(path, values) : TRUE;
  };

  const visit = (node: SqlNode, negated: boolean, depth: number): Expression => {
    const { children = [] } = node;
    const operators = COMPARISONS.get(node.type);
    if (operators) {
      const isSwapped = node.left?.type !== 'COLUMN_REF';
      const operator = operators[Number(negated) + (isSwapped ? 2 : 0)];
      return compare(isSwapped ? [node.right, node.left] : [node.left, node.right], (path, values) =>
        predicate(path, operator, values),
      );
    }
    switch (depth < DEEPEST && node.type) {
      case 'OPERATOR_NOT':
        return visit(children[0], !negated, depth + 1);
      case 'CONJUNCTION_AND':
      case 'CONJUNCTION_OR':
        return ((node.type === 'CONJUNCTION_AND') !== negated ? allOf : anyOf)(
          children.map((child) => visit(child, negated, depth + 1)),
        );
      case 'OPERATOR_IS_NULL':
      case 'OPERATOR_IS_NOT_NULL': {
        const isNull = (node.type === 'OPERATOR_IS_NULL') !== negated;
        return isNull && condition.isNullable
          ? TRUE
          : compare(children, (path) => predicate(path, isNull ? 'is-null' : 'not-null'));
      }
      case 'COMPARE_IN':
        return compare(children, (path, values) => predicate(path, negated ? 'not-in' : 'in', values));
      case 'COMPARE_BETWEEN':
        return compare([node.input, node.lower, node.upper], (path, [low, high]) =>
          negated
            ? anyOf([predicate(path, 'lt', [low]), predicate(path, 'gt', [high])])
            : allOf([predicate(path, 'gt-eq', [low]), predicate(path, 'lt-eq', [high])]),
        );
      case 'COLUMN_REF':
        return compare([node], (path) =>
          path.at(-1)?.type.kind === 'boolean' ? predicate(path, 'eq', [!negated]) : TRUE,
        );
      case 'FUNCTION': {
        const isLike = node.function_name === '~~';
        if (negated || !(isLike || node.function_name === 'starts_with') || node.arguments?.length !== 2) return TRUE;
        return compare(
          node.arguments.map(({ expression }) => expression),
          (path, [pattern]) => {
            const prefix =
              path.at(-1)?.type.kind === 'string' && (isLike ? String(pattern).split(/[%_\\]/)[0] : pattern);
            return prefix ? predicate(path, 'starts-with', [prefix]) : TRUE;
          },
        );
      }
      default:
        return TRUE;
    }
  };
  return visit(condition.node, false, 0);
}

function columnOf(node: SqlNode | undefined, { merged }: RowCondition, scope: PruningScope): Path | undefined {
  const written = node?.column_names ?? [];
  const names = written.map(folded);
  const isQualified = names.length > 1 && scope.aliases.has(names[0]);
  if (isQualified ? names[0] !== scope.alias : merged === 'all' || merged.includes(names[0])) return undefined;
  if (isQualified && scope.twins.has(names[0])) return undefined;
  const path: NestedField[] = [];
  let fields = scope.schema.fields;
  for (const name of written.slice(Number(isQualified))) {
    const spelling = scope.twins.has(folded(name)) ? String : folded;
    const [field, rival] = fields.filter((candidate) => spelling(candidate.name) === spelling(name));
    if (!field || rival) return undefined;
    path.push(field);
    fields = field.type.kind === 'struct' ? field.type.fields : [];
  }
  return path.length > 0 && isOrdered(path[path.length - 1].type) ? path : undefined;
}
