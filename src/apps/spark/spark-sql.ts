// Names, text and filters in Spark's SQL.
import { type Expression, isPredicate, type Predicate } from '../../engine/expressions/expression.js';
import type { Datum } from '../../spec/datum.js';
import type { AnySchema } from '../../spec/schema.js';
import type { SortField } from '../../spec/sort-order.js';
import { type IcebergType, typeToString } from '../../spec/types.js';
import { fromDatum } from '../../spec/values.js';
import { toHex } from '../../support/bytes.js';
import { UnsupportedFeatureError } from '../../support/errors.js';

export function sqlName(parts: readonly string[]): string {
  return parts.map((part) => `\`${part.replaceAll('`', '``')}\``).join('.');
}

/** `$` is escaped too, as Spark expands variables even within quotes. */
export function sqlText(text: string): string {
  const unicode = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return `'${text.replace(/[\\'$\p{Cc}]/gu, unicode)}'`;
}

function sqlColumn(schema: AnySchema, id: number): string {
  return sqlName((schema.findPath(id) ?? []).map((field) => field.name));
}

export function sqlSortField(schema: AnySchema, { sourceId, transform, direction, nullOrder }: SortField): string {
  const column = sqlColumn(schema, sourceId);
  const size = Object.values(transform).filter((value) => typeof value === 'number');
  const term = transform.kind === 'identity' ? column : `${transform.kind}(${[...size, column].join(', ')})`;
  return `${term} ${direction} ${nullOrder.replace('-', ' ')}`;
}

export function sqlFilter(schema: AnySchema, expression: Expression): string {
  if (isPredicate(expression)) return sqlPredicate(schema, expression);
  if (!('operands' in expression)) return expression.op;
  return `(${expression.operands.map((operand) => sqlFilter(schema, operand)).join(` ${expression.op} `)})`;
}

const COMPARISONS = new Map(
  Object.entries({ eq: '=', 'not-eq': '!=', lt: '<', 'lt-eq': '<=', gt: '>', 'gt-eq': '>=' }),
);

function sqlPredicate(schema: AnySchema, { op, fieldId, type, values }: Predicate): string {
  const column = sqlColumn(schema, fieldId);
  const literals = values.map((value) => sqlLiteral(type, value)).join(', ');
  if (COMPARISONS.has(op)) return `${column} ${COMPARISONS.get(op)} ${literals}`;
  if (op === 'in' || op === 'not-in') return `${column} ${op.replace('-', ' ')} (${literals})`;
  if (op === 'is-null' || op === 'not-null') return `${column} is ${op === 'is-null' ? 'null' : 'not null'}`;
  if (op.endsWith('starts-with')) return `${op === 'starts-with' ? '' : 'not '}startswith(${column}, ${literals})`;
  return `${column} ${op === 'is-nan' ? '=' : '!='} cast('NaN' as ${type.kind})`;
}

const SPARK_TYPES = new Map(
  Object.entries({ uuid: 'string', timestamp: 'timestamp_ntz', timestamptz: 'timestamp_ltz' }),
);

function sqlLiteral(type: IcebergType, datum: Datum): string {
  const [name, value] = [typeToString(type), fromDatum(type, datum, 'string')];
  if (name === 'time' || name.endsWith('_ns'))
    throw new UnsupportedFeatureError(`Spark cannot filter on a column of type ${name}.`);
  if (value instanceof Uint8Array) return `X'${toHex(value)}'`;
  return `cast(${sqlText(String(value))} as ${SPARK_TYPES.get(name) ?? name})`;
}
