import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { cliFor, start } from './cli.js';

/** Starts `icecore serve` on a free port, unless `args` names one. `stop` resolves to how it ended. */
export async function startServer(args, options) {
  const { child, ended } = start(['serve', '--port', 0, '--output', 'json', ...args], options);
  const failed = ended.then(({ stderr }) => Promise.reject(new Error(`The server ended: ${stderr}`)));
  const [line] = await Promise.race([once(child.stdout, 'data'), failed]);
  const stop = (signal = 'SIGTERM') => {
    child.kill(signal);
    return ended;
  };
  const printed = JSON.parse(line);
  const token = printed.tokenFile && readFileSync(printed.tokenFile, 'utf8').trim();
  return { ...printed, token, stop };
}

/** A quiet server with the token that it makes. `connect` gives what `icecore connect` prints for it, the token included. */
export async function serveWithToken(warehouse) {
  const server = await startServer(['--warehouse', warehouse, '--quiet'], { cwd: warehouse });
  const connect = (engine, ...flags) => cliFor(warehouse).ok('connect', engine, '--show-secrets', ...flags);
  return { ...server, connect };
}
