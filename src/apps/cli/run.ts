import { CommanderError } from 'commander';
import { AbortError, IcebergError, messageOf } from '../../support/errors.js';
import { messageWith } from '../../support/option-words.js';
import { asFlag } from './flag-words.js';
import { UsageError } from './options.js';
import { buildProgram, normalised } from './program.js';
import { ClosedPipe, paint, printableLines } from './terminal.js';

const [DONE, FAILED, WRONG_USAGE, INTERRUPTED] = [0, 1, 2, 130];

/** Runs one command line, and resolves to its exit status. */
export async function run(given: readonly string[]): Promise<number> {
  // Each write learns of its own failure; without a listener, the same failure would end the process.
  for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});
  const argv = normalised(given);
  const { program, context } = await buildProgram(argv);
  try {
    if (argv.length === 0) program.help();
    await program.parseAsync(argv, { from: 'user' });
    const hint = context.exitStatus === FAILED && (await context.hintFor());
    if (hint) context.notice(hint);
    return context.exitStatus;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? DONE : WRONG_USAGE;
    if (error instanceof ClosedPipe) return context.exitStatus;
    if (error instanceof AbortError && context.signal.aborted) {
      context.notice('Interrupted. Nothing unfinished was committed.');
      return INTERRUPTED;
    }
    context.clearProgress();
    const label = paint(process.stderr, 'red', 'error:');
    process.stderr.write(`${label} ${printableLines(describe(error, context.isVerbose))}\n`);
    const hint = await context.hintFor(error);
    if (hint) context.notice(hint);
    return error instanceof UsageError ? WRONG_USAGE : FAILED;
  } finally {
    await context.close();
  }
}

function describe(error: unknown, isVerbose: boolean): string {
  const message = error instanceof IcebergError ? messageWith(error, asFlag) : messageOf(error);
  if (isVerbose && error instanceof Error) return error.stack?.replace(error.message, () => message) ?? message;
  const isExpected = error instanceof IcebergError || (error instanceof Error && 'syscall' in error);
  return isExpected ? message : `${message}\nAdd --verbose to see where this happened.`;
}
