import { InvalidDataError } from '../../support/errors.js';
import { describeValue } from '../../support/options.js';
import { badLine, describePosition, type ReadContext } from '../file-reader.js';
import { isDefused } from '../formulas.js';
import { foldName } from '../match-names.js';
import { readMoment } from '../text/dates.js';
import { readNumber } from '../text/numbers.js';
import { type CellFile, type SampleRow, sampleRow } from './cell-block.js';

export interface Header {
  /** Rows start after this line. */
  readonly line: number;
  /** Empty where a column has no name. */
  readonly names: readonly string[];
  /** The program that wrote the file quotes every cell, so `""` says no more than an empty cell does. */
  readonly quotesAll: boolean;
}

const SAMPLE_ROWS = 100;

export async function findHeader(file: CellFile, context: ReadContext): Promise<Header> {
  const { headerLine, keepFormulas } = context.options;
  const rows = await sampleRows(file, context);
  if (rows.length === 0 && !headerLine)
    throw new InvalidDataError(`${file.name} is empty: it has no header and no rows.`);
  const quotesAll =
    !file.isSheet &&
    rows.every((row) => row.allQuoted) &&
    rows.some((row) => row.cells.some((cell) => /^\w+$/.test(cell)));
  if (headerLine === 0) {
    const width = Math.max(...(file.isSheet ? rows : [rows[0]]).map((row) => row.cells.length));
    return { line: 0, names: Array.from({ length: width }, (_, i) => context.tableColumns?.[i] ?? ''), quotesAll };
  }
  const header = headerLine ? rows[0] : (byTableColumns(rows, context.tableColumns ?? []) ?? byShape(rows));
  if (headerLine && header?.line !== headerLine) throw badLine(file.name, headerLine, 'no row with names starts here.');
  if (header !== rows[0]) {
    context.notice(
      `${file.name}: the header is on line ${header.line}, and the title or other text above it was left out. --header-line names another line.`,
    );
  }
  const odd = !headerLine && header.cells.find(isValue);
  if (odd) {
    context.notice(
      `${describePosition(file.name, header.line)}: ${describeValue(odd)} was taken as a column's name. If the file has no header, give --header-line 0.`,
    );
  }
  const names = header.cells.map((name) => (!keepFormulas && !file.isSheet && isDefused(name) ? name.slice(1) : name));
  // A sheet's rows have no set length.
  const width = file.isSheet ? Math.max(...rows.map((row) => row.cells.length)) : names.length;
  return { line: header.line, names: Array.from({ length: width }, (_, i) => names[i] ?? ''), quotesAll };
}

async function sampleRows(file: CellFile, { options }: ReadContext): Promise<SampleRow[]> {
  const rows: SampleRow[] = [];
  for await (const block of file.blocks()) {
    for (let i = 0; i < block.rowCount; i++) {
      if (block.lines[i] < (options.headerLine ?? 0) || options.skipLines?.includes(block.lines[i])) continue;
      const row = sampleRow(block, i);
      if (filled(row) > 0 && rows.push(row) === SAMPLE_ROWS) return rows;
    }
  }
  return rows;
}

function filled({ cells }: SampleRow): number {
  return cells.filter(Boolean).length;
}

function isValue(text: string): boolean {
  return /\d/.test(text) && Boolean(readNumber(text, '.') ?? readNumber(text, ',') ?? readMoment(text));
}

/** The first row of which most cells name a column of the table, unless a later one names more. */
function byTableColumns(rows: readonly SampleRow[], columns: readonly string[]): SampleRow | undefined {
  const known = new Set(columns.map(foldName));
  const matches = rows.map(({ cells }) => new Set(cells.map(foldName).filter((name) => known.has(name))).size);
  const best = matches.indexOf(Math.max(...matches));
  if (matches[0] === filled(rows[0]) && rows[0].cells.length === rows[best].cells.length && matches[0] > 1)
    return rows[0];
  return matches[best] * 2 > filled(rows[best]) ? rows[best] : undefined;
}

/** The first row, unless it is narrower than the table and a full row of names follows. */
function byShape(rows: readonly SampleRow[]): SampleRow {
  const sizes = rows.map(filled).sort((a, b) => a - b);
  // The fullest row may be a bad one, or have a note beside it, so the usual size is tried too.
  const [fullest, usual] = [sizes[sizes.length - 1], sizes[Math.floor((sizes.length - 1) * 0.75)]];
  const indices = [fullest, usual].map((size) => rows.findIndex((row) => filled(row) >= size));
  return rows[indices.find((index) => index === 0 || followsPreamble(rows, index)) ?? 0];
}

function followsPreamble(rows: readonly SampleRow[], index: number): boolean {
  const [above, row, below] = [rows.slice(0, index), rows[index], rows.slice(index + 1, index + 4)];
  const afterGap = row.line > rows[index - 1].line + 1;
  const underTitles = above.every((each) => filled(each) === 1);
  // Years may be names.
  if (row.cells.some(isValue)) return afterGap && underTitles && below.length > 0;
  const headsValues = (column: number) =>
    below.length > 0 &&
    below.every(({ cells }) => isValue(cells[column] ?? '')) &&
    // With values above it too, the row is a bad one among the data.
    !(
      index > 1 &&
      !afterGap &&
      rows[0].cells[column] &&
      !isValue(rows[0].cells[column]) &&
      isValue(rows[index - 1].cells[column] ?? '')
    );
  if (row.cells.some((_, column) => headsValues(column))) return true;
  // Such as the header that pandas writes, which does not name the index.
  const lacksOneName = rows[0].cells.length === row.cells.length && filled(rows[0]) === filled(row) - 1;
  if (lacksOneName) return afterGap && underTitles;
  return afterGap || (underTitles && below.length > 0);
}
