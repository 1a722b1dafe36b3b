// One JVM that says what Iceberg's Java library makes of metadata files.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { parseJson } from '../../../src/support/json.js';
import { icebergClassPath, javaHome } from '../support/java.js';

export async function startOracle() {
  const program = fileURLToPath(new URL('Oracle.java', import.meta.url));
  const flags = ['-XX:TieredStopAtLevel=1', '-XX:+UseSerialGC', '-Dfile.encoding=UTF-8'];
  const java = spawn(join(await javaHome(), 'bin/java'), [...flags, '-cp', await icebergClassPath(), program], {
    env: { ...process.env, LC_ALL: 'C.UTF-8' },
  });
  const closed = once(java, 'close');
  let stderr = '';
  java.stderr.on('data', (text) => {
    stderr = (stderr + text).slice(-4000);
  });
  // An early end is reported by `ask`, with what Java printed.
  java.stdin.on('error', () => {});
  const lines = createInterface({ input: java.stdout })[Symbol.asyncIterator]();
  return {
    /** `kind` is `load`, `plan` or `view`. Gives `{ schema, records }` or `{ error }`. */
    async ask(kind, location) {
      java.stdin.write(`${kind} ${location}\n`);
      const { done, value } = await lines.next();
      if (done) return closed.then(() => ({ error: `Java ended: ${stderr}` }));
      return parseJson(value);
    },
    async stop() {
      java.stdin.end();
      await closed;
    },
  };
}
