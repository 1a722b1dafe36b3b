import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { checkoutFolder } from '../../support/checkout.js';
import { arrowFile } from '../../support/inputs.js';
import { buildOwnTable } from '../../support/tables.js';

const programIn = (folder) => join(folder, 'first-row.mjs');

/** Times a new Node process up to its first output, and gives that output. */
async function firstOutput(args, time) {
  let closed;
  const [output] = await time(() => {
    const child = spawn(process.execPath, args, { stdio: ['ignore', 'pipe', 'inherit'] });
    closed = once(child, 'close');
    return Promise.race([once(child.stdout, 'data'), closed]);
  });
  assert.deepEqual(await closed, [0, null], 'the program failed');
  return String(output);
}

const pythonSide = (reader) => `
  import subprocess, sys
  build = build_own_table
  def repeat(folder, time, **_):
      def first_output():
          child = subprocess.Popen([sys.executable, "-m", "first_row", folder, "${reader}"], stdout=subprocess.PIPE, text=True)
          return child, child.stdout.readline()
      child, output = time(first_output)
      assert child.wait() == 0, "the program failed"
      return output`;

export default {
  title: 'Process start to first row',
  baseline: 'floor',
  atMost: 1.3,
  repeats: 9,
  memory: false,
  prepare: async () => ({ source: await arrowFile('orders', 40) }),
  sides: {
    icecore: {
      async build({ input, folder }) {
        await buildOwnTable({ input, folder });
        mkdirSync(join(folder, 'node_modules'));
        symlinkSync(checkoutFolder(), join(folder, 'node_modules/icecore'));
        copyFileSync(new URL('../../support/first-row.js', import.meta.url), programIn(folder));
      },
      repeat: ({ folder, time }) => firstOutput([programIn(folder), folder], time),
    },
    pyiceberg: pythonSide('pyiceberg'),
    polars: pythonSide('polars'),
    floor: {
      async repeat({ time, note }) {
        await firstOutput(['--eval', 'console.log(1)'], time);
        note('starting Node');
      },
    },
  },
  check: (output) => assert.equal(output, 'ORD-000000000\n'),
};
