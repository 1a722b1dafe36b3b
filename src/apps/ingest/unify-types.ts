import {
  childFields,
  fractionDigits,
  hasZone,
  type IcebergType,
  isTimestamp,
  type NestedField,
  sameType,
  withChildFields,
} from '../../spec/types.js';

const NUMBERS = ['int', 'long', 'float', 'double', 'decimal'];

/** A type for the values of both, if there is one. A value that it cannot hold exactly is refused when it is read. */
export function unifyTypes(a: IcebergType, b: IcebergType): IcebergType | undefined {
  if (a.kind === 'unknown' || b.kind === 'unknown') return a.kind === 'unknown' ? b : a;
  if (a.kind === b.kind && childFields(a).length > 0) {
    const fields = unifyFields(childFields(a), childFields(b));
    return fields && withChildFields(a, fields);
  }
  if (sameType(a, b)) return a;
  if (NUMBERS.includes(a.kind) && NUMBERS.includes(b.kind)) {
    const scales = [a, b].flatMap((type) => (type.kind === 'decimal' ? [type.scale] : []));
    if (scales.length > 0) return { kind: 'decimal', precision: 38, scale: Math.max(...scales) };
    return { kind: [a, b].every(({ kind }) => kind === 'int' || kind === 'long') ? 'long' : 'double' };
  }
  if (![a, b].every((type) => type.kind === 'date' || isTimestamp(type)) || hasZone(a) !== hasZone(b)) return undefined;
  return a.kind === 'date' || fractionDigits(b) === 9 ? b : a;
}

function unifyFields(a: readonly NestedField[], b: readonly NestedField[]): NestedField[] | undefined {
  const [left, right] = [a, b].map((fields) => new Map(fields.map((field) => [field.name, field])));
  const unified: NestedField[] = [];
  for (const field of [...a, ...b.filter(({ name }) => !left.has(name))]) {
    const other = left.has(field.name) ? right.get(field.name) : undefined;
    const type = other ? unifyTypes(field.type, other.type) : field.type;
    if (!type) return undefined;
    unified.push({ ...field, type, required: field.required && Boolean(other?.required) });
  }
  return unified;
}

/** Where there were no values, text is the type that any later value fits. */
export function withoutUnknown(type: IcebergType): IcebergType {
  if (type.kind === 'unknown') return { kind: 'string' };
  const children = childFields(type).map((field) => ({ ...field, type: withoutUnknown(field.type) }));
  return withChildFields(type, children);
}
