import stringWidth from 'string-width';
import { paint, printable, terminalWidth } from '../terminal.js';

export interface TextColumn {
  readonly name: string;
  /** Aligned to the right, and never cut. */
  readonly isNumber: boolean;
}

export type TextRow = readonly (string | null)[];

const GAP = '  ';
const NARROWEST = 12;
const ASCII = /^[ -~]*$/;

const widthOf = (text: string) => (ASCII.test(text) ? text.length : stringWidth(text));
const shown = (cell: string | null) => (cell === null ? 'null' : printable(cell));

function cut(text: string, width: number): string {
  if (widthOf(text) <= width) return text;
  if (ASCII.test(text)) return `${text.slice(0, width - 1)}…`;
  let [kept, left] = ['', width - 1];
  for (const { segment } of new Intl.Segmenter().segment(text)) {
    left -= widthOf(segment);
    if (left < 0) break;
    kept += segment;
  }
  return `${kept}…`;
}

/** Aligned columns, measured on the first rows so that the rest can stream. */
export class TextTable {
  /** The last columns, if the terminal has no room for them. */
  readonly hidden: readonly string[];
  readonly #columns: readonly TextColumn[];
  readonly #widths: number[];
  readonly #room = terminalWidth();

  constructor(columns: readonly TextColumn[], sample: readonly TextRow[]) {
    const wanted = columns.map(({ name }, i) =>
      sample.reduce((widest, row) => Math.max(widest, widthOf(shown(row[i]))), widthOf(printable(name))),
    );
    const capped = (count: number, cap: number) =>
      wanted.slice(0, count).map((width, i) => (columns[i].isNumber ? width : Math.min(width, cap)));
    const fits = (widths: number[]) =>
      widths.reduce((sum, width) => sum + width + GAP.length, -GAP.length) <= this.#room;
    let [count, cap] = [columns.length, this.#room];
    while (count > 1 && !fits(capped(count, NARROWEST))) count--;
    while (cap > 2 && !fits(capped(count, cap))) cap--;
    this.#columns = columns.slice(0, count);
    this.#widths = capped(count, cap);
    this.hidden = columns.slice(count).map(({ name }) => name);
  }

  header(): string {
    const names = this.#line(this.#columns.map(({ name }) => name));
    const rule = this.#widths.map((width) => '─'.repeat(width)).join(GAP);
    return `${paint(process.stdout, 'bold', names)}\n${paint(process.stdout, 'dim', rule)}\n`;
  }

  lines(rows: readonly TextRow[]): string {
    return rows.map((row) => `${this.#line(row)}\n`).join('');
  }

  #line(row: TextRow): string {
    const cells = this.#columns.map(({ isNumber }, i) => {
      const isWhole = isNumber || this.#room === Number.POSITIVE_INFINITY;
      const text = isWhole ? shown(row[i]) : cut(shown(row[i]), this.#widths[i]);
      const padding = ' '.repeat(Math.max(0, this.#widths[i] - widthOf(text)));
      const painted = row[i] === null ? paint(process.stdout, 'dim', text) : text;
      return isNumber ? padding + painted : painted + padding;
    });
    return cells.join(GAP).trimEnd();
  }
}

/** Lines of columns that have no header, and are never cut. */
export function aligned(rows: readonly (readonly string[])[]): string[] {
  const cells = rows.map((row) => row.map(printable));
  const widths = (cells[0] ?? []).map((_, i) => cells.reduce((widest, row) => Math.max(widest, widthOf(row[i])), 0));
  return cells.map((row) =>
    row
      .map((cell, i) => cell + ' '.repeat(widths[i] - widthOf(cell)))
      .join(GAP)
      .trimEnd(),
  );
}
