import { checkWriteOptions, type WriteOptions } from '../../engine/change/write-options.js';
import { ValidationError } from '../../support/errors.js';
import { checkChoice, describeValue, isPlainObject } from '../../support/options.js';
import type { ImportOptions } from './import-options.js';
import type { OptionWords } from './option-words.js';
import { DATE_ORDERS, IMPORT_FORMATS, IMPORT_MODES, type ReadOptions } from './options.js';

// biome-ignore format: a list of names
const READ_OPTIONS = [
  'format', 'encoding', 'delimiter', 'headerLine', 'skipLines', 'sheet', 'decimalMark', 'dateOrder', 'timeZone',
  'jsonPath', 'nullValues', 'keepSpaces', 'keepFormulas',
];

function optionCheck(option: OptionWords) {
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

function checkReadOptions(options: ReadOptions, option: OptionWords): void {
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

function isTextList(list: unknown): boolean {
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

const OWN_OPTIONS = ['mode', 'key', 'dryRun', 'types', 'evolveSchema', 'partitionBy', 'sortBy', 'onNotice'];

export function checkImportOptions(options: ImportOptions, option: OptionWords): void {
  const checkOption = optionCheck(option);
  checkWriteOptions('importFiles', options as WriteOptions, [...OWN_OPTIONS, ...READ_OPTIONS]);
  checkReadOptions(options, option);
  checkChoice('mode', options.mode, IMPORT_MODES);
  checkOption('key', options.key, (key) => isTextList([key].flat()) && key.length > 0, "a column's name, or several");
  checkOption('types', options.types, isPlainObject, "an object such as { zip: 'string' }");
  checkOption('onNotice', options.onNotice, (listener) => typeof listener === 'function', 'a function');
  for (const name of ['dryRun', 'evolveSchema', 'keepSpaces', 'keepFormulas'] as const) {
    checkOption(name, options[name], (value) => typeof value === 'boolean', 'true or false');
  }
  if (options.key !== undefined && (options.mode ?? 'append') === 'append') {
    throw new ValidationError(
      `A key is only for an upsert or an overwrite. Give ${option('mode')}, or leave out ${option('key')}.`,
    );
  }
}
