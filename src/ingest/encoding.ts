import { isAscii, isUtf8 } from 'node:buffer';
import { InvalidDataError } from '../support/errors.js';
import { badLine, type ReadContext } from './file-reader.js';
import { chunksOf, headOf, type Source } from './source.js';

/** Reads the file from its start, as UTF-8 with no byte order mark. The caller may change the bytes. */
export type Utf8Chunks = () => AsyncGenerator<Buffer>;

const NAME_IT = 'Name its encoding, as in --encoding windows-1251 or --encoding shift_jis.';

export async function openText(source: Source, context: ReadContext): Promise<Utf8Chunks> {
  const encoding = await findEncoding({ ...source, onRead: undefined }, context);
  return encoding === 'utf-8' ? () => withoutMark(source) : () => transcoded(source, encoding);
}

export function utf16Of(head: Buffer): string | undefined {
  if (head[0] === 0xff && head[1] === 0xfe) return 'utf-16le';
  if (head[0] === 0xfe && head[1] === 0xff) return 'utf-16be';
  // Without a mark, it shows in the zero byte of each ASCII character.
  const zeros = [0, 0];
  const length = Math.min(head.length, 512);
  for (let i = 0; i < length; i++) if (head[i] === 0) zeros[i & 1]++;
  if (zeros[1] > length / 4 && zeros[0] * 8 < zeros[1]) return 'utf-16le';
  return zeros[0] > length / 4 && zeros[1] * 8 < zeros[0] ? 'utf-16be' : undefined;
}

async function findEncoding(source: Source, { options, notice }: ReadContext): Promise<string> {
  const head = await headOf(source);
  if (head.length >= 4 && (head.readUInt32LE() === 0xfeff || head.readUInt32BE() === 0xfeff)) {
    throw new InvalidDataError(`${source.name} is in UTF-32, which cannot be read. Save it as UTF-8.`);
  }
  const named = options.encoding && new TextDecoder(options.encoding).encoding;
  const encoding = named && !named.startsWith('utf-16') ? named : (utf16Of(head) ?? named);
  if (encoding && encoding !== 'utf-8') return encoding;
  if (await isAllUtf8(source)) return 'utf-8';
  const { line, text, alsoUtf8 } = await firstBadLine(source);
  if (encoding || alsoUtf8) {
    throw badLine(
      source.name,
      line,
      `this line is not UTF-8, as the rest is. Mend it. Or, if the file is not UTF-8: ${NAME_IT}`,
    );
  }
  // Western text has an accent here and there; other scripts come as runs of such bytes.
  if (/[\x80-\xff]{4}|[\x81\x8d\x8f\x90\x9d]/.test(text)) {
    throw badLine(source.name, line, `the file is neither UTF-8 nor, it seems, Windows-1252. ${NAME_IT}`);
  }
  notice(`${source.name} is not UTF-8 (line ${line}), so it was read as Windows-1252. --encoding names another.`);
  return 'windows-1252';
}

async function isAllUtf8(source: Source): Promise<boolean> {
  let rest: Buffer = Buffer.alloc(0);
  for await (const chunk of chunksOf(source)) {
    const bytes = rest.length ? Buffer.concat([rest, chunk]) : chunk;
    let end = bytes.length;
    while (end > 0 && end > bytes.length - 3 && (bytes[end - 1] & 0xc0) === 0x80) end--;
    if (bytes[end - 1] >= 0xc0) end--;
    if (!isUtf8(bytes.subarray(0, end))) return false;
    rest = bytes.subarray(end);
  }
  return isUtf8(rest);
}

/** Looks as far as the end of the chunk that holds the line. */
async function firstBadLine(source: Source): Promise<{ line: number; text: string; alsoUtf8: boolean }> {
  const found = { line: 0, text: '', alsoUtf8: false };
  let number = 0;
  let rest = '';
  const look = (text: string) => {
    number++;
    const bytes = Buffer.from(text, 'latin1');
    if (isUtf8(bytes)) found.alsoUtf8 ||= !isAscii(bytes);
    else if (!found.line) Object.assign(found, { line: number, text });
  };
  for await (const chunk of chunksOf(source)) {
    const lines = (rest + chunk.toString('latin1')).split(/\r\n|\n|\r(?!$)/);
    rest = lines.pop() ?? '';
    for (const line of lines) look(line);
    if (found.line) return found;
  }
  look(rest);
  return found;
}

async function* withoutMark(source: Source): AsyncGenerator<Buffer> {
  let first = true;
  for await (const chunk of chunksOf(source)) {
    let start = 0;
    while (first && chunk[start] === 0xef && chunk[start + 1] === 0xbb && chunk[start + 2] === 0xbf) start += 3;
    first = false;
    yield chunk.subarray(start);
  }
}

async function* transcoded(source: Source, encoding: string): AsyncGenerator<Buffer> {
  const decoder = new TextDecoder(encoding, { fatal: true });
  const decode = (chunk?: Buffer) => {
    try {
      return Buffer.from(decoder.decode(chunk, { stream: chunk !== undefined }));
    } catch {
      throw new InvalidDataError(`${source.name} is not valid ${encoding}, or is cut short. ${NAME_IT}`);
    }
  };
  for await (const chunk of chunksOf(source)) yield decode(chunk);
  yield decode();
}
