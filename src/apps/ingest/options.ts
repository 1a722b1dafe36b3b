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
