import { MILLIS_PER_DAY } from '../../../spec/temporal.js';
import { CorruptFileError, InvalidDataError, located, ValidationError } from '../../../support/errors.js';
import { describeValue, suggest } from '../../../support/options.js';
import { describePosition, type ReadContext } from '../file-reader.js';
import type { Source } from '../source.js';
import { readNumber } from '../text/numbers.js';
import {
  blockOfRows,
  type CellBlock,
  type CellFile,
  QUOTED,
  SHOWN_ROUNDED,
  STORED_NUMBER,
  type TextRow,
  TRIMMED,
} from './cell-block.js';
import { isNearly } from './number-formats.js';
import { RichText, readWorkbook, unescaped, visitPart, type Workbook } from './workbook.js';

type Cell = TextRow['cells'][number];

/** A `c` element, as far as it has been read. */
interface StoredCell {
  readonly type: string;
  readonly style: number;
  hasFormula: boolean;
  value: string;
  inline?: RichText;
}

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
      `${source.name} has the sheets ${all}. Only ${describeValue(chosen.name)} was read; ${context.option('sheet')} names another.`,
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
  let cells: Cell[] = [];
  let cell: StoredCell | undefined;
  let inValue = false;
  let line = 0;
  let column = 0;
  let width = 0;
  let toldOfFormula = false;

  function add(stored: StoredCell): void {
    const { type, hasFormula } = stored;
    // Some programs write a value beside an inline string, which is no part of it.
    const text = stored.inline && (type === 'inlineStr' || stored.value === '') ? stored.inline.take() : undefined;
    const value = text ?? (type === 'str' || type === 'inlineStr' ? unescaped(stored.value) : stored.value.trim());
    if (hasFormula && value === '' && type !== 'str' && !toldOfFormula) {
      toldOfFormula = true;
      context.notice(
        `${describePosition(source.name, line)}: a formula has no saved result, and such cells were read as null. Open the workbook in a spreadsheet and save it.`,
      );
    }
    if (value === '') return;
    const kind = text === undefined ? type : 'inlineStr';
    if (!(column >= 0 && column < MAX_COLUMNS) || (kind === 's' && book.strings[Number(value)] === undefined)) {
      const message = `The workbook ${source.name} is damaged: a cell of row ${line} points nowhere.`;
      throw located(new CorruptFileError(message), { file: source.name, line, column: column + 1 });
    }
    const read = cellOf(value, kind, stored.style, book, !context.options.keepSpaces);
    if (!read) return;
    cells[column] = read;
    width = Math.max(width, column + 1);
  }

  const visits = visitPart(source, part, {
    open(tag, { r, s, t }) {
      if (tag === 'row') {
        line = Number(r) || line + 1;
        column = -1;
        cells = [];
      } else if (tag === 'c') {
        column = r ? columnOf(r) : column + 1;
        cell = { type: t || 'n', style: Number(s ?? 0), hasFormula: false, value: '' };
      } else if (cell && tag === 'f') cell.hasFormula = true;
      else if (cell && tag === 'is') cell.inline = new RichText();
      else if (tag === 'v') inValue = true;
      else cell?.inline?.enter(tag, true);
    },
    text(text) {
      if (cell && inValue) cell.value += text;
      else cell?.inline?.add(text);
    },
    close(tag) {
      if (tag === 'row' && cells.length > 0) rows.push({ line, cells });
      else if (tag === 'v') inValue = false;
      else if (tag === 'c' && cell) {
        add(cell);
        cell = undefined;
      } else cell?.inline?.enter(tag, false);
    },
  });
  for await (const _ of visits) if (rows.length * width >= CELLS_PER_BLOCK) yield blockOfRows(rows.splice(0), width);
  if (rows.length > 0) yield blockOfRows(rows, width);
}

function columnOf(reference: string): number {
  let column = 0;
  for (const letter of reference.toUpperCase().replace(/[$\d]/g, '')) column = column * 26 + letter.charCodeAt(0) - 64;
  return column - 1;
}

function cellOf(value: string, type: string, style: number, book: Workbook, trims: boolean): Cell {
  if (type === 'b') return { text: String(value === '1' || value === 'true'), flags: 0 };
  if (type === 'n' && readNumber(value) !== undefined) {
    const { isDate, places } = book.formats[style] ?? {};
    const date = isDate ? serialToText(Number(value), book.startsIn1904) : undefined;
    const rounded = places !== undefined && isNearly(Number(value), places) ? SHOWN_ROUNDED : 0;
    // A sheet holds doubles and writes 17 digits of each, such as 0.10000000000000001 for 0.1.
    return date
      ? { text: date, flags: 0 }
      : { text: /^-?\d+$/.test(value) ? value : String(Number(value)), flags: STORED_NUMBER | rounded };
  }
  const raw = type === 's' ? book.strings[Number(value)] : value;
  const text = trims ? raw.trim() : raw;
  return text ? { text, flags: QUOTED | (text === raw ? 0 : TRIMMED) } : undefined;
}

/** Days since 1900, in which Excel counts a 29 February; LibreOffice also counts back. Times are exact to the millisecond. */
function serialToText(serial: number, startsIn1904: boolean): string | undefined {
  if (!(serial > -690_000 && serial < 2_950_000)) return undefined;
  const daysTo1970 = startsIn1904 ? 24_107 : serial > 0 && serial < 60 ? 25_568 : 25_569;
  const iso = new Date(Math.round(serial * MILLIS_PER_DAY) - daysTo1970 * MILLIS_PER_DAY).toISOString();
  if (serial >= 0 && serial < 1) return iso.slice(11, -1);
  return Number.isInteger(serial) ? iso.slice(0, 10) : iso.slice(0, -1);
}
