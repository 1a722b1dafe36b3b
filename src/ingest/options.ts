import { ValidationError } from '../support/errors.js';
import { checkChoice, describeValue } from '../support/options.js';
import type { OptionWords } from './option-words.js';

export const IMPORT_FORMATS = ['csv', 'tsv', 'json', 'jsonl', 'parquet', 'arrow', 'xlsx'] as const;
export const IMPORT_MODES = ['append', 'overwrite', 'upsert'] as const;
export const DATE_ORDERS = ['dmy', 'mdy', 'ymd'] as const;

export type ImportFormat = (typeof IMPORT_FORMATS)[number];
export type ImportMode = (typeof IMPORT_MODES)[number];
export type DateOrder = (typeof DATE_ORDERS)[number];
export type DecimalMark = '.' | ',';

/** How files are read. Whatever is left out is found from the files, or asked for where they leave it open. */
export interface ReadOptions {
  readonly format?: ImportFormat;
  /** A label that `TextDecoder` knows, such as `windows-1252`. UTF-8 by default; a byte order mark overrides it. */
  readonly encoding?: string;
  readonly delimiter?: string;
  /** The line that holds the column names, counting from 1; 0 if there is none. */
  readonly headerLine?: number;
  /** Lines to leave out, such as a row of units or of totals. */
  readonly skipLines?: readonly number[];
  /** The name of a workbook's sheet. */
  readonly sheet?: string;
  /** The keys that lead to a JSON file's rows, such as `response.items`; `.` where the outer objects are the rows. */
  readonly jsonPath?: string;
  readonly decimalMark?: DecimalMark;
  readonly dateOrder?: DateOrder;
  /** `UTC` or an offset such as `+02:00`, for times that have none and go into a column with a zone. */
  readonly timeZone?: string;
  /** Text that stands for null, such as `n/a`. */
  readonly nullValues?: readonly string[];
  /** Keeps the spaces around text that is not quoted. */
  readonly keepSpaces?: boolean;
  /** Keeps the apostrophe before text that looks like a formula. */
  readonly keepFormulas?: boolean;
}

// biome-ignore format: a list of names
export const READ_OPTIONS = [
  'format', 'encoding', 'delimiter', 'headerLine', 'skipLines', 'sheet', 'decimalMark', 'dateOrder', 'timeZone',
  'jsonPath', 'nullValues', 'keepSpaces', 'keepFormulas',
];

export function optionCheck(option: OptionWords) {
  return <T>(
    name: Parameters<OptionWords>[0],
    value: T | undefined,
    test: (value: T) => boolean,
    give: string,
  ): void => {
    if (value === undefined || (value !== null && test(value))) return;
    throw new ValidationError(`The value of ${option(name)} is ${describeValue(value)}. Give ${give}.`);
  };
}

export function checkReadOptions(options: ReadOptions, option: OptionWords): void {
  const checkOption = optionCheck(option);
  const isLine = (line: number) => Number.isSafeInteger(line) && line >= 0;
  checkChoice('format', options.format, IMPORT_FORMATS);
  checkChoice('decimalMark', options.decimalMark, ['.', ',']);
  checkChoice('dateOrder', options.dateOrder, DATE_ORDERS);
  checkOption('encoding', options.encoding, isEncoding, 'an encoding such as utf-8, windows-1251 or shift_jis');
  checkOption('delimiter', options.delimiter, isDelimiter, 'one ASCII character that is no quote or line end');
  checkOption('headerLine', options.headerLine, isLine, 'a line number, or 0 if there is no header');
  checkOption('skipLines', options.skipLines, (lines) => Array.isArray(lines) && lines.every(isLine), 'line numbers');
  checkOption(
    'jsonPath',
    options.jsonPath,
    (path) => typeof path === 'string' && path !== '',
    'keys such as response.items',
  );
  checkOption('nullValues', options.nullValues, isTextList, 'an array of strings');
  checkOption(
    'timeZone',
    options.timeZone,
    (zone) => /^(UTC|Z|[+-]([01]\d|2[0-3]):[0-5]\d)$/i.test(zone),
    'UTC, or an offset such as +02:00',
  );
}

export function isTextList(list: unknown): boolean {
  return Array.isArray(list) && list.every((item) => typeof item === 'string');
}

function isDelimiter(text: string): boolean {
  return typeof text === 'string' && text.length === 1 && text < '\x80' && !'"\r\n'.includes(text);
}

function isEncoding(label: string): boolean {
  try {
    return Boolean(new TextDecoder(label));
  } catch {
    return false;
  }
}
