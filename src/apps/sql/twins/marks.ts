// Twins are names that differ only in case, which DuckDB cannot tell apart. So it is given each with a mark that spells
// out its case. None keeps its plain name: a place that is left unmarked then finds no column, rather than the wrong one.
import { childFields, type NestedField } from '../../../spec/types.js';
import { folded, quoteText } from '../syntax/tokens.js';

/** The folded names that a statement needs in more than one spelling. */
export type Twins = ReadonlySet<string>;

/** Random, so that removing marks from a text cannot change a user's value. */
export const MARK_START = `#${crypto.randomUUID().slice(-12)}`;
const MARK_PATTERN = `${MARK_START}[0-9p]*#`;

export function markOf(name: string): string {
  const cases = name.replace(/[^A-Za-z]/g, '').replace(/./g, (letter) => (letter < 'a' ? '1' : '0'));
  return `${MARK_START}${cases}#`;
}

/** A mark that no column has. */
export function probeMark(index: number): string {
  return `${MARK_START}p${index}#`;
}

/** A name as DuckDB knows it. */
export function marked(name: string, twins: Twins): string {
  return twins.has(folded(name)) ? name + markOf(name) : name;
}

export function hasMarkedField({ type }: NestedField): boolean {
  return childFields(type).some((child) => child.name.includes(MARK_START) || hasMarkedField(child));
}

export function unmarked(text: string): string {
  return text.replace(new RegExp(MARK_PATTERN, 'g'), '');
}

export function unmarkedInSql(expression: string): string {
  return `regexp_replace(${expression}, ${quoteText(MARK_PATTERN)}, '', 'g')`;
}

/** A column that is named after its expression has quotes that only the marks called for. */
export function unmarkedName(name: string): string {
  return unmarked(name.replace(new RegExp(`"(\\w+)${MARK_PATTERN}"`, 'g'), '$1'));
}

/** The twins among names that stand side by side. The empty name, which DuckDB has no place for, counts as one. */
export function twinsAmong(names: readonly string[]): string[] {
  const seen = new Set(['']);
  return [...new Set(names)].map(folded).filter((name) => seen.size === seen.add(name).size);
}
