// The parts of an xlsx file (ECMA-376) that a sheet's cells refer to.
import { posix } from 'node:path';
import sax from 'sax';
import yauzl from 'yauzl';
import { CorruptFileError, IcebergError, messageOf, throwIfAborted } from '../../support/errors.js';
import type { Source } from '../source.js';

export interface XmlVisitor {
  open?(tag: string, attributes: Readonly<Record<string, string | undefined>>): void;
  text?(text: string): void;
  close?(tag: string): void;
}

export interface Workbook {
  readonly sheets: readonly { readonly name: string; readonly part: string; readonly hidden: boolean }[];
  readonly strings: readonly string[];
  /** By cell style: whether it shows a number as a date or time. */
  readonly dateStyles: readonly boolean[];
  readonly startsIn1904: boolean;
}

/** Visits one part of the archive, pausing after each chunk. A part that is not there is empty. */
export async function* visitPart(source: Source, part: string, visitor: XmlVisitor): AsyncGenerator<void> {
  let zip: yauzl.ZipFile | undefined;
  try {
    zip = await yauzl.openPromise(source.path, { autoClose: false });
    for await (const entry of zip.eachEntry()) {
      if (entry.fileName.toLowerCase() !== part.toLowerCase()) continue;
      const parser = xmlParser(visitor);
      const decoder = new TextDecoder();
      for await (const chunk of await zip.openReadStreamPromise(entry)) {
        throwIfAborted(source.signal);
        parser.write(decoder.decode(chunk, { stream: true }));
        yield;
      }
      parser.close();
      return;
    }
  } catch (error) {
    if (error instanceof IcebergError) throw error;
    throw new CorruptFileError(`The workbook ${source.name} is damaged: ${messageOf(error).split('\n')[0]}`);
  } finally {
    zip?.close();
  }
}

function xmlParser({ open, text, close }: XmlVisitor): sax.SAXParser {
  const parser = sax.parser(true);
  const local = (name: string) => name.slice(name.indexOf(':') + 1);
  parser.onopentag = ({ name, attributes }) => open?.(local(name), attributes as Record<string, string>);
  parser.ontext = parser.oncdata = (content) => text?.(content);
  parser.onclosetag = (name) => close?.(local(name));
  parser.onerror = (error) => {
    throw error;
  };
  return parser;
}

/** Gathers the text of a string, which may come in runs. Phonetic guides are no part of it. */
export class RichText {
  #text = '';
  #inText = false;
  #inGuide = false;

  enter(tag: string, isOpen: boolean): void {
    if (tag === 'rPh') this.#inGuide = isOpen;
    else if (tag === 't' || tag === 'v') this.#inText = isOpen;
  }

  add(text: string): void {
    if (this.#inText && !this.#inGuide) this.#text += text;
  }

  take(): string {
    const text = this.#text.replace(/_x([0-9A-F]{4})_/gi, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)));
    this.#text = '';
    return text;
  }
}

export async function readWorkbook(source: Source): Promise<Workbook> {
  const visit = async (part: string | undefined, visitor: XmlVisitor) => {
    if (part) for await (const _ of visitPart(source, part, visitor));
  };
  const parts = new Map<string, string>();
  await visit('xl/_rels/workbook.xml.rels', {
    open(_, { Id, Type, Target }) {
      if (!Id || !Type || !Target) return;
      const part = posix.resolve('/xl', Target).slice(1);
      parts.set(Id, part).set(posix.basename(Type), part);
    },
  });

  const sheets: Workbook['sheets'][number][] = [];
  let startsIn1904 = false;
  await visit('xl/workbook.xml', {
    open(tag, attributes) {
      if (tag === 'workbookPr') startsIn1904 ||= attributes.date1904 === '1' || attributes.date1904 === 'true';
      const part =
        tag === 'sheet' && parts.get(Object.entries(attributes).find(([key]) => key.endsWith(':id'))?.[1] ?? '');
      if (part) sheets.push({ name: attributes.name ?? '', part, hidden: /hidden/i.test(attributes.state ?? '') });
    },
  });

  const strings: string[] = [];
  const rich = new RichText();
  await visit(parts.get('sharedStrings'), {
    open: (tag) => rich.enter(tag, true),
    text: (text) => rich.add(text),
    close: (tag) => (tag === 'si' ? strings.push(rich.take()) : rich.enter(tag, false)),
  });

  const codes = new Map<number, string>();
  const dateStyles: boolean[] = [];
  let section = '';
  await visit(parts.get('styles'), {
    open(tag, { numFmtId, formatCode }) {
      if (['numFmts', 'cellStyleXfs', 'cellXfs', 'dxfs'].includes(tag)) section = tag;
      const id = Number(numFmtId ?? 0);
      if (tag === 'numFmt' && section === 'numFmts') codes.set(id, formatCode ?? '');
      if (tag === 'xf' && section === 'cellXfs') dateStyles.push(isDateFormat(id, codes.get(id)));
    },
  });
  return { sheets, strings, dateStyles, startsIn1904 };
}

/** Elapsed time, as in `[h]:mm` or the built-in format 46, is no point in time and stays a number of days. */
function isDateFormat(id: number, code: string | undefined): boolean {
  if (code === undefined)
    return (id >= 14 && id <= 22) || (id >= 27 && id <= 36) || id === 45 || id === 47 || (id >= 50 && id <= 58);
  return !/\[(h+|m+|s+)\]/i.test(code) && /[dmyhs]/i.test(code.replace(/"[^"]*"|\[[^\]]*\]|[\\_*]./g, ''));
}
