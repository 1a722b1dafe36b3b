// Takes out of a query what DuckDB's parser does not know, and notes it on the name that it belongs to.
import { ValidationError } from '../../../support/errors.js';
import { follows, isName, nameOf, parenthesised, quoteName, render, type Token } from './tokens.js';

export const HISTORY_FUNCTIONS = ['changes', 'diff', 'versions'] as const;
export type HistoryFunction = (typeof HISTORY_FUNCTIONS)[number];

/** `expression` and the arguments are SQL, still to be evaluated. */
export type HistoryClause =
  | { readonly kind: 'version' | 'timestamp'; readonly expression: string }
  | {
      readonly kind: 'call';
      readonly name: HistoryFunction;
      readonly table: string;
      readonly options: [string, string][];
    };

const TRAVEL = new Map<string, 'version' | 'timestamp'>([
  ['VERSION', 'version'],
  ['SYSTEM_VERSION', 'version'],
  ['TIMESTAMP', 'timestamp'],
  ['SYSTEM_TIME', 'timestamp'],
]);
const UNIT = /^(year|month|week|day|hour|minute|second|millisecond|microsecond)s?$/i;

/** `clauses` is keyed by the index, in `tokens`, of the last part of the table's name. */
export function liftHistoryClauses(given: readonly Token[]): { tokens: Token[]; clauses: Map<number, HistoryClause> } {
  const tokens: Token[] = [];
  const clauses = new Map<number, HistoryClause>();
  for (let at = 0; at < given.length; ) {
    const found = isName(tokens.at(-1)) ? (travelAt(given, at) ?? callAt(given, at)) : undefined;
    if (found && clauses.has(tokens.length - 1))
      throw new ValidationError(`${tokens.at(-1)?.text} is given two points in history. Keep one.`);
    if (found) clauses.set(tokens.length - 1, found.clause);
    else if (given[at].text[0] === '`') tokens.push({ ...given[at], text: quoteName(nameOf(given[at])) });
    else tokens.push(clauses.has(tokens.length - 1) ? { ...given[at], before: given[at].before || ' ' } : given[at]);
    at = found?.end ?? at + 1;
  }
  return { tokens, clauses };
}

interface Found {
  readonly clause: HistoryClause;
  readonly end: number;
}

function travelAt(tokens: readonly Token[], from: number): Found | undefined {
  const at = follows(tokens, from, 'FOR') ? from + 1 : from;
  const kind = TRAVEL.get(tokens[at]?.text.toUpperCase());
  const end = kind && follows(tokens, at + 1, 'AS', 'OF') ? endOfExpression(tokens, at + 3) : undefined;
  return kind && end ? { clause: { kind, expression: render(tokens.slice(at + 3, end)) }, end } : undefined;
}

/** Terms joined by `+` and `-`. Anything else needs parentheses, as an alias may follow. */
function endOfExpression(tokens: readonly Token[], start: number): number | undefined {
  let end = endOfTerm(tokens, follows(tokens, start, '-') ? start + 1 : start);
  while (end !== undefined) {
    if (follows(tokens, end, '::')) end += 2;
    else if (follows(tokens, end, '+') || follows(tokens, end, '-')) end = endOfTerm(tokens, end + 1);
    else break;
  }
  return end;
}

function endOfTerm(tokens: readonly Token[], at: number): number | undefined {
  const { kind, text = '' } = tokens[at] ?? {};
  if (kind === 'string' || kind === 'number' || kind === 'parameter') return at + 1;
  if (text === '(') return parenthesised(tokens, at).end;
  if (kind !== 'word' || /^from$/i.test(text)) return undefined;
  if (/^interval$/i.test(text)) {
    const end = follows(tokens, at + 1, 'INTERVAL') ? undefined : endOfTerm(tokens, at + 1);
    return end && UNIT.test(tokens[end]?.text) ? end + 1 : end;
  }
  if (follows(tokens, at + 1, '(')) return parenthesised(tokens, at + 1).end;
  if (/^(date|timestamp(tz)?)$/i.test(text) && tokens[at + 1]?.kind === 'string') return at + 2;
  return /^(current_date|current_timestamp|null)$/i.test(text) ? at + 1 : undefined;
}

function callAt(tokens: readonly Token[], at: number): Found | undefined {
  const name = HISTORY_FUNCTIONS.find((known) => follows(tokens, at - 1, known.toUpperCase(), '('));
  if (!name || !['string', 'parameter'].includes(tokens[at + 1]?.kind)) return undefined;
  const { items, end } = parenthesised(tokens, at);
  const options = items.slice(1).map((item): [string, string] => {
    if (isName(item[0]) && ['=>', ':=', '='].includes(item[1]?.text)) return [nameOf(item[0]), render(item.slice(2))];
    throw new ValidationError(`After the table, ${name} takes named arguments: ${name}('db.t', key => 'id').`);
  });
  return { clause: { kind: 'call', name, table: render(items[0]), options }, end };
}

export function expressionsOf(clause: HistoryClause): string[] {
  return clause.kind === 'call' ? [clause.table, ...clause.options.map(([, value]) => value)] : [clause.expression];
}
