import { badLine, type ReadContext } from './file-reader.js';
import { chunksOf, headOf, type Source } from './source.js';

/** Reads the file from its start, as UTF-8 with no byte order mark. The caller may change the bytes. */
export type Utf8Chunks = () => AsyncGenerator<Buffer>;

const MARKS = [
  ['\xef\xbb\xbf', 'utf-8'],
  ['\xff\xfe', 'utf-16le'],
  ['\xfe\xff', 'utf-16be'],
];

/** As in the Encoding Standard, a byte order mark comes before a label. `TextDecoder` drops the mark, but does not obey it. */
export function encodingOf(head: Buffer, label = 'utf-8'): string {
  const start = head.toString('latin1', 0, 3);
  return MARKS.find(([mark]) => start.startsWith(mark))?.[1] ?? label;
}

export async function openText(source: Source, context: ReadContext): Promise<Utf8Chunks> {
  const encoding = encodingOf(await headOf(source), context.options.encoding);
  return async function* () {
    const decoder = new TextDecoder(encoding, { fatal: true });
    try {
      for await (const chunk of chunksOf(source)) yield Buffer.from(decoder.decode(chunk, { stream: true }));
      yield Buffer.from(decoder.decode());
    } catch (error) {
      if (!(error instanceof TypeError)) throw error;
      const mend = `Name the file's encoding, as in ${context.option('encoding', 'windows-1252')}, or save it as UTF-8.`;
      throw badLine(source.name, await invalidLine(source, encoding), `the text is not valid ${encoding}. ${mend}`);
    }
  };
}

/** The decoder does not say where it failed, so this gives it the file again, a line at a time. */
async function invalidLine(source: Source, encoding: string): Promise<number> {
  const decoder = new TextDecoder(encoding, { fatal: true });
  let line = 1;
  let previous = '';
  for await (const chunk of chunksOf({ ...source, onRead: undefined })) {
    // In UTF-16 a line end has a zero byte.
    for (const piece of chunk.toString('latin1').split(/(?<=[\r\n]\0|[\r\n](?!\0))/)) {
      try {
        const text = decoder.decode(Buffer.from(piece, 'latin1'), { stream: true });
        if (text.endsWith('\r') || (text.endsWith('\n') && !(text === '\n' && previous.endsWith('\r')))) line++;
        previous = text || previous;
      } catch {
        return line;
      }
    }
  }
  return line;
}
