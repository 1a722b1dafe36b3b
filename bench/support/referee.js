// A Python process that is no side: it makes the inputs and checks the results.
import { fileURLToPath } from 'node:url';
import { Python } from '../../test/interop/support/python.js';

/** A Python that can import from bench/python, and that keeps its compiled modules as it would for a user. */
export function benchPython(executable) {
  const PYTHONPATH = fileURLToPath(new URL('../python', import.meta.url));
  return new Python({ executable, env: { PYTHONPATH, PYTHONDONTWRITEBYTECODE: undefined } });
}

export const referee = benchPython();

/** Fails unless two Arrow files hold the same rows, in any order. */
export async function expectArrow(actual, expected) {
  await referee.run('import checks; checks.same_file(actual, expected)', { actual, expected });
}

/** Fails unless PyIceberg reads the Arrow file's rows from the table. Gives a note of the table's size. */
export function expectTable(metadata, expected, { partitions = 1 } = {}) {
  return referee.run('import checks; checks.same_table(metadata, expected, partitions)', {
    metadata,
    expected,
    partitions,
  });
}
