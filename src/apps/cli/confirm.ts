import { IcebergError } from '../../support/errors.js';
import { UsageError } from './options.js';
import { printable } from './terminal.js';

/** Asks on the terminal, and throws unless the user agrees. */
export async function confirm(action: string): Promise<void> {
  if (!process.stdin.isTTY) throw new UsageError(`This will ${action}. Add --yes to go ahead.`);
  const { createInterface } = await import('node:readline');
  const prompt = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await new Promise<string | undefined>((resolve) => {
    prompt
      .once('close', () => resolve(undefined))
      .question(`This will ${printable(action)}. Go ahead? [y/N] `, resolve);
  });
  prompt.close();
  if (answer === undefined) process.stderr.write('\n');
  if (!/^y(es)?$/i.test(answer?.trim() ?? '')) throw new IcebergError('Cancelled. Nothing was changed.');
}
