import { render, splitAt, tokenize, UnfinishedSqlError } from './tokens.js';

export function splitStatements(script: string): string[] {
  return splitAt(tokenize(script), ';').map((tokens) => render(tokens).trim());
}

/** Whether typed text needs no more lines: it holds only comments, or ends in a semicolon. */
export function isComplete(script: string): boolean {
  try {
    return (tokenize(script).at(-1)?.text ?? ';') === ';';
  } catch (error) {
    return !(error instanceof UnfinishedSqlError);
  }
}
