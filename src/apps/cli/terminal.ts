// What reaches the terminal: no raw control character, colour only where it is wanted, and writes that can fail.
import { messageOf, StorageError } from '../../support/errors.js';

/** Controls, and the marks that reorder or break a line. */
const UNSAFE = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;
const SHORT_ESCAPES: Record<string, string> = { '\n': '\\n', '\r': '\\r', '\t': '\\t' };
const COLOURS = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, cyan: 36 };

export type Colour = keyof typeof COLOURS;

/** One line, with control characters spelled as JSON spells them. */
export function printable(text: string): string {
  return text.replace(
    UNSAFE,
    (mark) => SHORT_ESCAPES[mark] ?? `\\u${mark.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

export function printableLines(text: string): string {
  return text.split('\n').map(printable).join('\n');
}

function hasColour(stream: NodeJS.WriteStream): boolean {
  const { NO_COLOR, FORCE_COLOR, TERM } = process.env;
  if (NO_COLOR) return false;
  return FORCE_COLOR === undefined ? stream.isTTY === true && TERM !== 'dumb' : !/^(0|false)$/.test(FORCE_COLOR);
}

/** `text` must already be printable. */
export function paint(stream: NodeJS.WriteStream, colour: Colour, text: string): string {
  return hasColour(stream) ? `\x1b[${COLOURS[colour]}m${text}\x1b[0m` : text;
}

/** Output to a pipe or a file is never cut, unless COLUMNS asks for it. */
export function terminalWidth(): number {
  return Number(process.env.COLUMNS) || (process.stdout.isTTY && process.stdout.columns) || Number.POSITIVE_INFINITY;
}

/** The reader, such as `head`, has had enough. */
export class ClosedPipe extends Error {}

/** Writes as it is, and waits until the reader has taken it. */
export function writeOut(chunk: string | Uint8Array): Promise<void> {
  return new Promise((resolve, reject) => {
    process.stdout.write(chunk, (error?: NodeJS.ErrnoException | null) => {
      if (!error) resolve();
      else if (['EPIPE', 'ECONNRESET', 'ERR_STREAM_DESTROYED'].includes(error.code ?? '')) reject(new ClosedPipe());
      else reject(new StorageError(`Cannot write the output: ${messageOf(error)}`, { cause: error }));
    });
  });
}
