import { InvalidDataError } from '../../../support/errors.js';
import { describeValue } from '../../../support/options.js';
import { badLine, type ReadContext } from '../file-reader.js';
import { isDefused } from '../formulas.js';
import { type CellFile, type SampleRow, sampleRow } from './cell-block.js';
import { type HeaderSearch, searchHeader } from './header-search.js';
import { isValue } from './row-traits.js';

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
  const search = headerLine === undefined ? searchHeader(rows, context.tableColumns ?? [], file) : undefined;
  // Which of a table's or another file's columns the cells belong to would be a guess.
  const hasNoNames = search?.outcome === 'data' && !context.tableColumns && !context.hasOtherFiles;
  if (hasNoNames) {
    context.notice(
      `${file.name}: line ${search.row.line} holds values like those below it, so it was read as a row, and the columns were numbered. Give ${context.option('headerLine', search.row.line)} if it holds their names.`,
    );
  }
  if (headerLine === 0 || hasNoNames) {
    const width = Math.max(...(file.isSheet ? rows : [rows[0]]).map((row) => row.cells.length));
    return { line: 0, names: Array.from({ length: width }, (_, i) => context.tableColumns?.[i] ?? ''), quotesAll };
  }
  const header = search ? settled(search, file, context) : rows[0];
  if (headerLine && header?.line !== headerLine) throw badLine(file.name, headerLine, 'no row with names starts here.');
  if (header !== rows[0]) {
    context.notice(
      `${file.name}: the header is on line ${header.line}, and the title or other text above it was left out. To choose another line, give ${context.option('headerLine')}.`,
    );
  }
  const value = search && header.cells.find(isValue);
  if (value && header === rows[0] && !context.tableColumns) {
    context.notice(
      `${file.name}: ${describeValue(value)} on line ${header.line} was read as a column's name. Give ${context.option('headerLine', 0)} if the file has no names.`,
    );
  }
  const names = header.cells.map((name) => (!keepFormulas && !file.isSheet && isDefused(name) ? name.slice(1) : name));
  // A sheet's rows have no set length.
  const width = file.isSheet ? Math.max(...rows.map((row) => row.cells.length)) : names.length;
  return { line: header.line, names: Array.from({ length: width }, (_, i) => names[i] ?? ''), quotesAll };
}

function settled(search: HeaderSearch, { name }: CellFile, { option }: ReadContext): SampleRow {
  if (search.outcome === 'found') return search.row;
  const { line } = search.row;
  if (search.outcome !== 'two-candidates') {
    throw badLine(
      name,
      line,
      `${describeValue(search.value)} may be a column's name or a value. Give ${option('headerLine', line)} if this line holds the names, or ${option('headerLine', 0)} if the file has none.`,
    );
  }
  const choice = (row: SampleRow) =>
    `${option('headerLine', row.line)} for ${describeValue(row.cells.filter(Boolean).join(', '))}`;
  throw badLine(
    name,
    line,
    `the column names may be here or on line ${search.later.line}. Give ${choice(search.row)}, or ${choice(search.later)}, which leaves out the lines above it.`,
  );
}

async function sampleRows(file: CellFile, { options }: ReadContext): Promise<SampleRow[]> {
  const rows: SampleRow[] = [];
  for await (const block of file.blocks()) {
    for (let i = 0; i < block.rowCount; i++) {
      if (block.lines[i] < (options.headerLine ?? 0) || options.skipLines?.includes(block.lines[i])) continue;
      const row = sampleRow(block, i);
      if (row.cells.some(Boolean) && rows.push(row) === SAMPLE_ROWS) return rows;
    }
  }
  return rows;
}
