import { once } from 'node:events';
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
  return { url: JSON.parse(line).url, stop };
}

/** A quiet server that asks for a token. `connect` gives what `icecore connect` prints for it, the token included. */
export async function serveWithToken(warehouse) {
  const env = { ICECORE_SERVER_TOKEN: 'a-token' };
  const server = await startServer(['--warehouse', warehouse, '--quiet'], { cwd: warehouse, env });
  const connect = (engine, ...flags) => cliFor(warehouse, { env }).ok('connect', engine, '--show-secrets', ...flags);
  return { ...server, connect };
}
