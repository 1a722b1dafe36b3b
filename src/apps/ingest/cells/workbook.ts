// The parts of an xlsx file (ECMA-376) that a sheet's cells refer to.
import { posix } from 'node:path';
import { unescape as percentDecode } from 'node:querystring';
import { TextDecoder } from 'node:util';
import sax from 'sax';
import yauzl from 'yauzl';
import { CorruptFileError, IcebergError, messageOf, throwIfAborted } from '../../../support/errors.js';
import { encodingOf } from '../encoding.js';
import type { Source } from '../source.js';
import { type NumberFormat, numberFormat } from './number-formats.js';

export interface XmlVisitor {
  open?(tag: string, attributes: Readonly<Record<string, string | undefined>>): void;
  text?(text: string): void;
  close?(tag: string): void;
}

export interface Workbook {
  readonly sheets: readonly { readonly name: string; readonly part: string; readonly hidden: boolean }[];
  readonly strings: readonly string[];
  /** By cell style. */
  readonly formats: readonly NumberFormat[];
  readonly startsIn1904: boolean;
}

/** Visits one part of the archive, pausing after each chunk. A part that is not there is empty. */
export async function* visitPart(source: Source, part: string, visitor: XmlVisitor): AsyncGenerator<void> {
  let zip: yauzl.ZipFile | undefined;
  try {
    zip = await yauzl.openPromise(source.path, { autoClose: false, decodeStrings: false });
    for await (const entry of zip.eachEntry()) {
      if (partKey(entry.fileNameRaw.toString()) !== partKey(part)) continue;
      const parser = xmlParser(visitor);
      let decoder: TextDecoder | undefined;
      let endedWithReturn = false;
      for await (const chunk of await zip.openReadStreamPromise(entry)) {
        throwIfAborted(source.signal);
        decoder ??= new TextDecoder(encodingOf(chunk));
        const text = decoder.decode(chunk, { stream: true });
        // XML has one kind of line end, which the parser leaves to its caller.
        parser.write(text.slice(endedWithReturn && text[0] === '\n' ? 1 : 0).replace(/\r\n?/g, '\n'));
        endedWithReturn = text.endsWith('\r');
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

/** Names of parts ignore case, and some programs write them as Windows paths. */
function partKey(name: string): string {
  return percentDecode(name).replaceAll('\\', '/').replace(/^\//, '').toLowerCase();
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

/** What XML cannot hold is written as in `_x000D_`. */
export function unescaped(text: string): string {
  return text.replace(/_x([0-9A-Fa-f]{4})_/g, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)));
}

/** Gathers the text of a string, which may come in runs. Phonetic guides are no part of it. */
export class RichText {
  #text = '';
  #inText = false;
  #inGuide = false;

  enter(tag: string, isOpen: boolean): void {
    if (tag === 'rPh') this.#inGuide = isOpen;
    else if (tag === 't') this.#inText = isOpen;
  }

  add(text: string): void {
    if (this.#inText && !this.#inGuide) this.#text += text;
  }

  take(): string {
    const text = unescaped(this.#text);
    this.#text = '';
    return text;
  }
}

export async function readWorkbook(source: Source): Promise<Workbook> {
  const visit = async (part: string | undefined, visitor: XmlVisitor) => {
    if (part) for await (const _ of visitPart(source, part, visitor));
  };
  /** The parts that a part refers to, by the relationship's id and by the last word of its type. */
  const relatedTo = async (from: string) => {
    const folder = posix.join('/', posix.dirname(from));
    const related = new Map<string, string>();
    await visit(posix.join(folder, '_rels', `${posix.basename(from)}.rels`), {
      open(_, { Id, Type, Target }) {
        if (!Id || !Type || !Target) return;
        const part = posix.resolve(folder, Target.replaceAll('\\', '/'));
        related.set(Id, part).set(posix.basename(Type), part);
      },
    });
    return related;
  };
  const main = (await relatedTo('')).get('officeDocument') ?? '/xl/workbook.xml';
  const parts = await relatedTo(main);

  const sheets: Workbook['sheets'][number][] = [];
  let startsIn1904 = false;
  await visit(main, {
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
  const formats: NumberFormat[] = [];
  let section = '';
  await visit(parts.get('styles'), {
    open(tag, { numFmtId, formatCode }) {
      if (['numFmts', 'cellStyleXfs', 'cellXfs', 'dxfs'].includes(tag)) section = tag;
      const id = Number(numFmtId ?? 0);
      if (tag === 'numFmt' && section === 'numFmts') codes.set(id, formatCode ?? '');
      if (tag === 'xf' && section === 'cellXfs') formats.push(numberFormat(id, codes.get(id)));
    },
  });
  return { sheets, strings, formats, startsIn1904 };
}
