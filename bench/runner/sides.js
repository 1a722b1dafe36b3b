// Which sides a run has, and the process that each runs in.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { condaEnvironment, pythonEnvironment } from '../../test/interop/support/install.js';
import { PYTHON } from '../../test/interop/support/python.js';
import { benchPython } from '../support/referee.js';

const WORKER = fileURLToPath(new URL('worker.js', import.meta.url));
const OTHER_CHECKOUT = new URL('other-checkout.js', import.meta.url).href;
const EXTRA_PEERS = ['polars', 'duckdb'];
/** The other Python sides run in the interop tests' environment. */
const IN_NEWEST_ENVIRONMENT = ['pyiceberg-newest', 'polars'];

/**
 * Each side has a `name` for the report, the `key` of its code in the workload, and `start()`.
 * An `extra` side that cannot do the job is reported without failing the run.
 */
export function sidesOf(workload, { peers, node20, against }) {
  const onNode = (name, key, major) => ({ name, key, start: () => startNode(workload, key, major) });
  const onPython = (name, key, extra) => ({ name, key, extra, start: () => startPython(workload.sides[key], name) });
  const sides = [];
  for (const [key, code] of Object.entries(workload.sides)) {
    const extra = EXTRA_PEERS.includes(key);
    if (extra && peers !== 'all') continue;
    sides.push(typeof code === 'string' ? onPython(key, key, extra) : onNode(key, key, 24));
    if (key === 'icecore' && against) {
      // An older icecore may lack what a workload needs.
      sides.push({ name: 'icecore-against', key, extra: true, start: () => startNode(workload, key, 24, against) });
    }
    if (key === 'icecore' && node20) sides.push(onNode('icecore-node20', key, 20));
    if (key === 'pyiceberg' && peers === 'all') sides.push(onPython('pyiceberg-newest', key, true));
  }
  return sides;
}

async function startNode(workload, key, major, checkout) {
  const execPath = join(await condaEnvironment(`node${major}`, [`nodejs=${major}`]), 'bin/node');
  const child = fork(WORKER, [workload.url, key], {
    execPath,
    execArgv: ['--expose-gc', ...(checkout ? ['--import', OTHER_CHECKOUT] : [])],
    env: { ...process.env, ICECORE_BENCH_CHECKOUT: checkout },
    stdio: ['ignore', 2, 2, 'ipc'],
  });
  const ended = once(child, 'exit').then(([status, signal]) => [{ error: `Node ended: ${signal ?? status}` }]);
  async function reply() {
    const [{ value, error }] = await Promise.race([once(child, 'message'), ended]);
    if (error) throw new Error(error);
    return value;
  }
  function call(step, context) {
    child.send({ step, context });
    return reply();
  }
  await reply();
  return {
    call,
    async close() {
      if (child.connected) await call('close').catch((error) => console.error(`${workload.name}: ${error.message}`));
      // Node can deadlock in `process.exit()` while V8 compiles on another thread, and each step has cleaned up already.
      child.kill('SIGKILL');
      await ended;
    },
  };
}

async function startPython(code, name) {
  const newest = IN_NEWEST_ENVIRONMENT.includes(name);
  const requirements = new URL('../python/requirements-newest.txt', import.meta.url);
  const python = benchPython(newest ? await pythonEnvironment('python-newest', requirements) : PYTHON);
  await python.run('from side import *');
  await python.run(code);
  return {
    call: (step, context) => python.run('call(globals(), step, context)', { step, context }),
    close: () => python.close(),
  };
}
