import { once } from 'node:events';
import { start } from './cli.js';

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
