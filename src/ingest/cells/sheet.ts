import { MILLIS_PER_DAY } from '../../spec/temporal.js';
import { CorruptFileError, InvalidDataError, ValidationError } from '../../support/errors.js';
import { describeValue, suggest } from '../../support/options.js';
import { describePosition, type ReadContext } from '../file-reader.js';
import type { Source } from '../source.js';
import { readNumber } from '../text/numbers.js';
import {
  blockOfRows,
  type CellBlock,
  type CellFile,
  QUOTED,
  STORED_NUMBER,
  type TextRow,
  TRIMMED,
} from './cell-block.js';
import { RichText, readWorkbook, visitPart, type Workbook } from './workbook.js';

type Cell = TextRow['cells'][number];

const MAX_COLUMNS = 16_384;
const CELLS_PER_BLOCK = 100_000;

/** The sheet that is asked for, or else the first visible one that holds a table. */
export async function openSheet(source: Source, context: ReadContext): Promise<CellFile> {
  const book = await readWorkbook(source);
  const names = book.sheets.map(({ name }) => name);
  if (names.length === 0)
    throw new InvalidDataError(`${source.name} is a zip archive, but no xlsx workbook. Unpack it, or save it as xlsx.`);
  const wanted = context.options.sheet;
  if (wanted !== undefined && !names.includes(wanted)) {
    throw new ValidationError(
      `${source.name} has no sheet ${describeValue(wanted)}. ${suggest(wanted, names, 'Its sheets are')}`,
    );
  }
  let [chosen, best] = [book.sheets[0], 0];
  for (const sheet of book.sheets.filter(({ name, hidden }) => (wanted === undefined ? !hidden : name === wanted))) {
    const likeness = await likenessToTable(sheetBlocks(source, book, sheet.part, { ...context, notice() {} }));
    if (likeness > best) [chosen, best] = [sheet, likeness];
    if (likeness === 2) break;
  }
  if (best === 0) throw new InvalidDataError(`${source.name} is empty: it has no header and no rows.`);
  if (wanted === undefined && names.length > 1) {
    const all = names.map(describeValue).join(', ');
    context.notice(
      `${source.name} has the sheets ${all}. Only ${describeValue(chosen.name)} was read; --sheet names another.`,
    );
  }
  return { name: source.name, isSheet: true, blocks: () => sheetBlocks(source, book, chosen.part, context) };
}

/** 0 for an empty sheet, 1 for one line or column, such as a cover note, and 2 for more. */
async function likenessToTable(blocks: AsyncIterable<CellBlock>): Promise<number> {
  for await (const { rowCount, widths } of blocks) return rowCount > 1 && widths[0] > 1 ? 2 : 1;
  return 0;
}

async function* sheetBlocks(
  source: Source,
  book: Workbook,
  part: string,
  context: ReadContext,
): AsyncGenerator<CellBlock> {
  const rows: TextRow[] = [];
  const content = new RichText();
  let cells: Cell[] = [];
  let [line, column, width, style] = [0, 0, 0, 0];
  let [type, hasFormula, toldOfFormula] = ['n', false, false];
  const visits = visitPart(source, part, {
    open(tag, { r, s, t }) {
      if (tag === 'row') [line, column, cells] = [Number(r) || line + 1, -1, []];
      else if (tag === 'c')
        [column, type, style, hasFormula] = [r ? columnOf(r) : column + 1, t ?? 'n', Number(s ?? 0), false];
      else if (tag === 'f') hasFormula = true;
      else content.enter(tag, true);
    },
    text: (text) => content.add(text),
    close(tag) {
      if (tag === 'row' && cells.length > 0) rows.push({ line, cells });
      if (tag !== 'c') return content.enter(tag, false);
      const text = content.take();
      if (hasFormula && text === '' && type !== 'str' && !toldOfFormula) {
        toldOfFormula = true;
        context.notice(
          `${describePosition(source.name, line)}: a formula has no saved result, and such cells were read as null. Open the workbook in a spreadsheet and save it.`,
        );
      }
      if (text === '') return;
      if (!(column >= 0 && column < MAX_COLUMNS) || (type === 's' && book.strings[Number(text)] === undefined)) {
        throw new CorruptFileError(`The workbook ${source.name} is damaged: a cell of row ${line} points nowhere.`);
      }
      cells[column] = cellOf(text, type, book.dateStyles[style], book, !context.options.keepSpaces);
      width = Math.max(width, column + 1);
    },
  });
  for await (const _ of visits) if (rows.length * width >= CELLS_PER_BLOCK) yield blockOfRows(rows.splice(0), width);
  if (rows.length > 0) yield blockOfRows(rows, width);
}

function columnOf(reference: string): number {
  let column = 0;
  for (const letter of reference.toUpperCase().replace(/\d+$/, '')) column = column * 26 + letter.charCodeAt(0) - 64;
  return column - 1;
}

function cellOf(value: string, type: string, isDate: boolean, book: Workbook, trims: boolean): Cell {
  if (type === 'b') return { text: String(value === '1' || value === 'true'), flags: 0 };
  if (type === 'n' && readNumber(value) !== undefined) {
    const date = isDate ? serialToText(Number(value), book.startsIn1904) : undefined;
    // A sheet holds doubles and writes 17 digits of each, such as 0.10000000000000001 for 0.1.
    return date
      ? { text: date, flags: 0 }
      : { text: /^-?\d+$/.test(value) ? value : String(Number(value)), flags: STORED_NUMBER };
  }
  const raw = type === 's' ? book.strings[Number(value)] : value;
  const text = trims ? raw.trim() : raw;
  return text ? { text, flags: QUOTED | (text === raw ? 0 : TRIMMED) } : undefined;
}

/** Days since 1900, in which a spreadsheet counts a 29 February. Its times are exact to the millisecond. */
function serialToText(serial: number, startsIn1904: boolean): string | undefined {
  if (!(serial >= 0 && serial < 2_950_000)) return undefined;
  const daysTo1970 = startsIn1904 ? 24_107 : serial < 60 ? 25_568 : 25_569;
  const iso = new Date(Math.round(serial * MILLIS_PER_DAY) - daysTo1970 * MILLIS_PER_DAY).toISOString();
  if (serial < 1) return iso.slice(11, -1);
  return Number.isInteger(serial) ? iso.slice(0, 10) : iso.slice(0, -1);
}
