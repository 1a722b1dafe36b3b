// A long-lived Python process with PyIceberg and pyarrow. Importing this module installs them if need be.
import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { parseJson, stringifyJson } from '../../support/exact-json.js';
import { pythonEnvironment } from './install.js';

export const PYTHON = await pythonEnvironment('python', new URL('requirements.txt', import.meta.url));

const SERVER = fileURLToPath(new URL('python_server.py', import.meta.url));

/** Starts on first use, and never keeps Node alive while idle. Make several to have them race. */
export class Python {
  #executable;
  #env;
  #child;
  #ended;
  #waiting = [];

  constructor({ executable = PYTHON, env } = {}) {
    this.#executable = executable;
    this.#env = { ...process.env, AWS_EC2_METADATA_DISABLED: 'true', TZ: 'UTC', PYTHONUNBUFFERED: '1', ...env };
  }

  /**
   * Runs `code` (it may be indented) with `variables` as globals, and gives the value of its last expression.
   * Globals last from call to call; `pa`, `load_catalog` and `rows` are there from the start. An integer beyond 2^53
   * comes back as a bigint, and an Arrow table as rows in the lossless notation (notation.py).
   *
   *     await python.run('load_catalog("c", uri=uri).load_table("a.b").scan().to_arrow()', { uri });
   */
  async run(code, variables) {
    return parseJson(await this.runToJson(code, variables));
  }

  /** The same, leaving the value as the JSON text that Python wrote. */
  runToJson(code, variables = {}) {
    const request = `${stringifyJson({ code, variables })}\n`;
    if (!this.#child) this.#start();
    this.#hold('ref');
    this.#child.stdin.write(request);
    return new Promise((resolve, reject) => this.#waiting.push({ resolve, reject }));
  }

  /** Ends the process once it has answered every call. The next call starts a new one. */
  async close() {
    if (!this.#child) return;
    this.#hold('ref');
    this.#child.stdin.end();
    await this.#ended;
  }

  #start() {
    const child = spawn(this.#executable, [SERVER], { env: this.#env, stdio: ['pipe', 2, 2, 'pipe'] });
    this.#child = child;
    createInterface({ input: child.stdio[3] }).on('line', (line) => {
      const { resolve, reject } = this.#waiting.shift();
      if (this.#waiting.length === 0 && !child.stdin.writableEnded) this.#hold('unref');
      if (line.startsWith('!')) reject(new Error(JSON.parse(line.slice(1))));
      else resolve(line);
    });
    // A broken pipe means that the process has ended, which is reported below.
    child.stdin.on('error', () => {});
    this.#ended = new Promise((resolve) => {
      child.on('error', resolve).on('close', (status, signal) => resolve(signal ?? `status ${status}`));
    }).then((cause) => {
      this.#child = undefined;
      for (const { reject } of this.#waiting.splice(0)) reject(new Error(`Python ended before it answered: ${cause}`));
    });
  }

  #hold(method) {
    for (const handle of [this.#child, this.#child.stdin, this.#child.stdio[3]]) handle[method]();
  }
}

/** The test file's own process. */
export const python = new Python();
