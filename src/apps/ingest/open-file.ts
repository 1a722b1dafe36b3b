import { InvalidDataError } from '../../support/errors.js';
import { openCells } from './cells/cell-reader.js';
import { openDelimited } from './cells/delimited.js';
import { encodingOf } from './encoding.js';
import type { FileReader, ReadContext } from './file-reader.js';
import { openJson } from './json/json-reader.js';
import { IMPORT_FORMATS, type ImportFormat } from './options.js';
import { headOf, inflated, type Source, type TemporaryFiles } from './source.js';
import { openTyped } from './typed/typed-reader.js';

const SIGNATURES: readonly [string, ImportFormat][] = [
  ['PAR1\x15', 'parquet'],
  ['ARROW1\0', 'arrow'],
  ['\xff\xff\xff\xff', 'arrow'],
  ['PK\x03\x04', 'xlsx'],
];

const UNREADABLE: readonly [string, string][] = [
  ['\xd0\xcf\x11\xe0', 'is an old or password-protected Excel file. Save it as xlsx or CSV, with no password'],
  ['\x28\xb5\x2f\xfd', 'is compressed with zstd. Decompress it, or pipe it in'],
  ['\xfd7zXZ', 'is compressed with xz. Decompress it, or pipe it in'],
  ['BZh91AY', 'is compressed with bzip2. Decompress it, or pipe it in'],
  ['%PDF-', 'is a PDF file'],
  ['<!DOCTYPE', 'is a web page, perhaps saved in place of the download'],
  ['<!doctype', 'is a web page, perhaps saved in place of the download'],
  ['<html', 'is a web page, perhaps saved in place of the download'],
  ['<?xml', 'is an XML file'],
];

const EXTENSIONS = new Map<string, ImportFormat>([
  ...IMPORT_FORMATS.map((format) => [format, format] as const),
  ['tab', 'tsv'],
  ['pq', 'parquet'],
  ['ndjson', 'jsonl'],
  ['feather', 'arrow'],
  ['arrows', 'arrow'],
]);

export function formatOfName(name: string): ImportFormat | undefined {
  return EXTENSIONS.get(/\.(\w+)(?:\.gz)?$/i.exec(name)?.[1].toLowerCase() ?? '');
}

/** Looks through a file of any format. */
export async function openFile(source: Source, temporary: TemporaryFiles, context: ReadContext): Promise<FileReader> {
  const head = await headOf(source);
  const format = context.options.format ?? formatOf(source.name, head, context);
  // No rows as JSON Lines are no bytes, but that is also what a failed export leaves, and it must not empty a table.
  if (head.length === 0 && (format !== 'jsonl' || context.overwrites)) {
    throw new InvalidDataError(`${source.name} is empty: it has no header and no rows.`);
  }
  switch (format) {
    case 'csv':
    case 'tsv':
      return openCells(await openDelimited(source, format === 'tsv', context), context);
    case 'json':
    case 'jsonl':
      return openJson(source, format === 'jsonl', context);
    case 'xlsx': {
      const { openSheet } = await import('./cells/sheet.js');
      return openCells(await openSheet(await inflated(source, temporary), context), context);
    }
    case 'arrow': {
      const { openArrow } = await import('./typed/arrow-file.js');
      return openTyped(await openArrow(await inflated(source, temporary), context), context);
    }
    case 'parquet': {
      const { openParquet } = await import('./typed/parquet-file.js');
      return openTyped(await openParquet(await inflated(source, temporary), context), context);
    }
  }
}

/** By the first bytes, then by the name's ending, then by the look of the text. */
function formatOf(name: string, head: Buffer, context: ReadContext): ImportFormat {
  const start = head.toString('latin1', 0, 16);
  const signed = SIGNATURES.find(([signature]) => start.startsWith(signature));
  if (signed) return signed[1];
  // An encrypted file goes on with a length, and a header such as PARENT with more text.
  if (/^PAR[1E]/.test(start) && head.subarray(0, 4096).includes(0)) return 'parquet';
  const named = formatOfName(name);
  const formats = `The formats are ${IMPORT_FORMATS.join(', ')}; ${context.option('format')} names one.`;
  const unreadable = UNREADABLE.find(([signature]) => start.startsWith(signature))?.[1];
  if (unreadable) throw new InvalidDataError(`${name} ${unreadable}. ${formats}`);
  if (named === 'parquet' || named === 'arrow' || named === 'xlsx') return named;
  const encoding = encodingOf(head, context.options.encoding);
  const text = new TextDecoder(encoding).decode(head.subarray(0, 4096));
  if (named ? /^[^\r\n]*\0/.test(text) : text.includes('\0')) {
    const mend = `If it is text, name its encoding, as in ${context.option('encoding', 'utf-16le')}, or save it as UTF-8.`;
    throw new InvalidDataError(`${name} is not text in ${encoding}. ${mend} ${formats}`);
  }
  return named ?? (/^\s*(\{\s*["}]|\[\s*[{\]])/.test(text) ? 'json' : 'csv');
}
