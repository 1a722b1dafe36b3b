// Each starts a runtime on the built package, and gives `run(call)`, which runs one case of the contract in it, and `stop`.
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { scratchFolder } from '../servers/launch.js';
import { launchChromium } from '../support/chromium.js';
import { run } from '../support/install.js';
import { serveFolder } from './file-server.js';
import { QUIET, TOOLS } from './tools.js';
import { startWorker } from './workerd.js';

const entry = (name) => fileURLToPath(new URL(`entries/${name}.js`, import.meta.url));

const DENO_FLAGS = ['--no-lock', '--no-remote', '--cached-only', '--no-prompt', '--allow-net=127.0.0.1', '-RWES'];

/** What comes before a script's path. Neither Bun nor Deno may install anything. */
export const COMMANDS = {
  Node: async () => [process.execPath],
  Bun: async () => [await TOOLS.bun(), '--no-install'],
  Deno: async () => [await TOOLS.deno(), 'run', ...DENO_FLAGS, '--allow-ffi'],
};

/** Also gives `script(path, args)`, which resolves to what any script prints, `spawn` likewise, and a `folder` to work in. */
export async function startProcesses(runtime) {
  const [program, ...flags] = await COMMANDS[runtime]();
  const folder = scratchFolder('runtime');
  const env = { ...process.env, ...QUIET, HOME: folder, DENO_DIR: join(folder, 'deno') };
  const script = (path, args) => run(program, [...flags, path, ...args], { cwd: folder, env, timeout: 100_000 });
  return {
    folder,
    script,
    spawn: (path, args) => spawn(program, [...flags, path, ...args], { cwd: folder, env }),
    async run(call) {
      const { stdout, stderr } = await script(entry('process'), [JSON.stringify({ ...call, folder })]);
      if (stdout + stderr !== 'done') throw new Error(`${runtime} printed: ${stdout}${stderr}`);
    },
    stop: () => rmSync(folder, { recursive: true, force: true }),
  };
}

/** The oldest compatibility date that icecore supports, and one at which Node's compatibility is on by default. */
export const DATES = { oldest: '2024-11-11', current: '2026-12-01' };

/** Also gives the `token` of the catalog that it serves at its `url`, and `share(call)` for entries/shared-work.js. */
export async function startWorkerd(compatibilityDate = DATES.oldest) {
  const token = randomUUID();
  const worker = await startWorker(entry('worker'), {
    r2: ['LAKE'],
    d1: ['DB'],
    vars: { TOKEN: token },
    miniflare: { compatibilityDate },
  });
  async function post(path, call) {
    const response = await fetch(worker.url + path, { method: 'POST', body: JSON.stringify(call) });
    if (!response.ok) throw new Error(await response.text());
    return response.json();
  }
  return { ...worker, token, run: (call) => post('/case', call), share: (call) => post('/shared', call) };
}

/** `url` is the page's origin. */
export async function startChromium() {
  const folder = scratchFolder('page');
  await build({ entryPoints: [entry('page')], outdir: folder, bundle: true, splitting: true, format: 'esm' });
  writeFileSync(join(folder, 'index.html'), '<!doctype html><title>Contract</title>');
  const site = await serveFolder(folder);
  // No route is set: Playwright would then answer preflights itself, and hide what CORS refuses.
  const browser = await launchChromium();
  const page = await browser.newPage();
  const uncaught = [];
  page.on('pageerror', (error) => uncaught.push(error));
  await page.goto(`${site.url}/index.html`);
  return {
    url: site.url,
    async run(call) {
      const result = await page.evaluate(`import('/page.js').then(({ run }) => run(${JSON.stringify(call)}))`);
      if (uncaught.length > 0) throw uncaught.splice(0)[0];
      return result;
    },
    async stop() {
      await browser.close();
      await site.stop();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
