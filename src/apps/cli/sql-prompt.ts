// Statements from an argument, from stdin, or typed at a prompt.
import { createInterface } from 'node:readline';
import { AbortError, IcebergError } from '../../support/errors.js';
import { isComplete, splitStatements } from '../sql/syntax/script.js';
import type { Context } from './context.js';
import { UsageError } from './options.js';

/** Runs one statement and prints its result. */
export type RunStatement = (statement: string, signal: AbortSignal) => Promise<void>;

const HELP = `End a statement with a semicolon. Ctrl-C cancels it; Ctrl-D or "exit" leaves.
  SHOW TABLES;
  DESCRIBE shop.orders;
  SELECT * FROM shop.orders.snapshots;
  SELECT * FROM shop.orders VERSION AS OF 'v1';`;

/** Stops at the first failure. */
export async function runScript(context: Context, script: string, run: RunStatement): Promise<void> {
  const statements = splitStatements(script);
  const { output } = context.options;
  if (statements.length === 0) throw new UsageError('There is no SQL to run. Write: icecore sql "SELECT ...".');
  if (statements.length > 1 && output !== 'text' && output !== 'jsonl')
    throw new UsageError(`A ${output} file holds one result. Give one statement, or use --output jsonl.`);
  for (const statement of statements) await run(statement, context.signal);
}

export async function promptForSql(context: Context, run: RunStatement): Promise<void> {
  const lines = createInterface({ input: process.stdin, output: process.stderr, historySize: 500 });
  let typed = '';
  let running: AbortController | undefined;
  let isOpen = true;
  const ask = () => {
    lines.setPrompt(typed === '' ? 'sql> ' : '  -> ');
    if (isOpen) lines.prompt();
  };
  lines.once('close', () => {
    isOpen = false;
  });
  lines.on('SIGINT', () => {
    if (running) return running.abort();
    typed = '';
    lines.write(null, { ctrl: true, name: 'e' });
    lines.write(null, { ctrl: true, name: 'u' });
    ask();
  });
  context.notice('End a statement with a semicolon. Type "help" for examples, or "exit" to leave.');
  ask();
  try {
    for await (const line of lines) {
      if (typed === '' && /^\s*(\.?(exit|quit)|\\q)\s*;?\s*$/i.test(line)) break;
      if (typed === '' && /^\s*\.?help\s*;?\s*$/i.test(line)) context.notice(HELP);
      else typed += `${line}\n`;
      if (isComplete(typed)) {
        running = new AbortController();
        await runTyped(context, typed, run, running.signal);
        [typed, running] = ['', undefined];
      }
      ask();
    }
  } finally {
    lines.close();
  }
}

async function runTyped(context: Context, script: string, run: RunStatement, signal: AbortSignal): Promise<void> {
  try {
    for (const statement of splitStatements(script)) await run(statement, signal);
  } catch (error) {
    if (!(error instanceof IcebergError)) throw error;
    context.notice(error instanceof AbortError ? 'Cancelled.' : `error: ${error.message}`);
  }
}
