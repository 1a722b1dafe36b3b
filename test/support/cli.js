import { spawn } from 'node:child_process';
import { tmpdir } from 'node:os';
import { fileURLToPath } from 'node:url';

export const MAIN = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));

/** The environment without the developer's own configuration or terminal settings. */
export function cleanEnvironment(home) {
  const isOwn = (name) => /^(PYICEBERG_|ICECORE_|(XDG_STATE_HOME|COLUMNS|NO_COLOR|FORCE_COLOR)$)/.test(name);
  const inherited = Object.entries(process.env).filter(([name]) => !isOwn(name));
  return { ...Object.fromEntries(inherited), HOME: home, USERPROFILE: home };
}

/** Starts the built command. `ended` resolves to `{ status, signal, stdout, stderr, bytes }`. */
export function start(args, { cwd = tmpdir(), env = {} } = {}) {
  const child = spawn(process.execPath, [MAIN, ...args.map(String)], {
    cwd,
    env: { ...cleanEnvironment(cwd), ...env },
  });
  const [out, err] = [[], []];
  child.stdout.on('data', (chunk) => out.push(chunk));
  child.stderr.on('data', (chunk) => err.push(chunk));
  child.stdin.on('error', () => {});
  const ended = new Promise((resolve, reject) => {
    child.on('error', reject).on('close', (status, signal) => {
      const bytes = Buffer.concat(out);
      resolve({ status, signal, stdout: bytes.toString(), stderr: Buffer.concat(err).toString(), bytes });
    });
  });
  return { child, ended };
}

/** Runs the built command to its end, with `input` on its stdin. */
export function icecore(args, { input, ...options } = {}) {
  const { child, ended } = start(args, options);
  child.stdin.end(input);
  return ended;
}

/** The command on one warehouse: `run` gives the outcome, `ok` the stdout of a success, and `json` that parsed. */
export function cliFor(warehouse, options = {}) {
  const run = (...args) => icecore(['--warehouse', warehouse, ...args], { cwd: warehouse, ...options });
  const ok = async (...args) => {
    const { status, stdout, stderr } = await run(...args);
    if (status !== 0) throw new Error(`icecore ${args.join(' ')} ended with ${status}: ${stderr}`);
    return stdout;
  };
  return { run, ok, json: async (...args) => JSON.parse(await ok(...args, '--output', 'json')) };
}
