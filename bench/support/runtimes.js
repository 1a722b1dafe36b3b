// Runs a program of bench/web/ in workerd or in Chromium. Neither can reach any host but 127.0.0.1.
// Each gives `call(step, argument)` and `collectGarbage()`, and lives until the side's process ends.
import { writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { TOOLS } from '../../test/interop/runtimes/tools.js';
import { launchChromium } from '../../test/interop/support/chromium.js';
import { checkoutFolder } from './checkout.js';
import { serveFolder } from './file-server.js';
import { withInspector } from './inspector.js';

const inWeb = (name) => fileURLToPath(new URL(`../web/${name}`, import.meta.url));

/** esbuild's options for a program whose `reader` is icecore, from the side's checkout, or icebird. */
async function resolving(reader) {
  const resolveDir = reader === 'icebird' ? dirname(await TOOLS.icebird()) : checkoutFolder();
  const setup = (bundler) =>
    bundler.onResolve({ filter: /^ice(core|bird)$/ }, (found) =>
      found.resolveDir === resolveDir ? undefined : bundler.resolve(found.path, { kind: found.kind, resolveDir }),
    );
  return { alias: { reader: inWeb(`${reader}-scan.js`) }, plugins: [{ name: 'reader', setup }], logLevel: 'silent' };
}

export async function inWorkerd(program, reader, { defer }, bindings) {
  const { startWorker } = await import('../../test/interop/runtimes/workerd.js');
  const esbuild = await resolving(reader);
  // icebird compiles snappy's WebAssembly as it loads, which workerd refuses. The table does not need it.
  if (reader === 'icebird') esbuild.alias.hysnappy = inWeb('no-snappy.js');
  const { url, inspectorUrl, stop } = await startWorker(inWeb(program), { ...bindings, esbuild });
  defer(stop);
  async function call(step, argument = null) {
    const response = await fetch(`${url}/${step}`, { method: 'POST', body: JSON.stringify(argument) });
    if (!response.ok) throw new Error(await response.text());
    return response.json();
  }
  const collectGarbage = () =>
    withInspector(inspectorUrl, async (send) => {
      const collected = send('HeapProfiler.collectGarbage').then(() => true);
      // V8 makes a task of it, and workerd runs those only during requests.
      for (let tries = 0; !(await Promise.race([collected, sleep(50)])); tries++) {
        if (tries === 100) throw new Error('workerd does not collect its garbage.');
        await call('nothing');
      }
    });
  return { call, collectGarbage, inspectorUrl };
}

/** Minifies the program into the folder, with a page that loads it. */
export async function bundlePage(program, reader, folder, { splitting = true } = {}) {
  const { build } = await import('esbuild');
  const entryPoints = { page: inWeb(program) };
  await build({
    ...(await resolving(reader)),
    entryPoints,
    outdir: folder,
    bundle: true,
    minify: true,
    format: 'esm',
    splitting,
  });
  writeFileSync(join(folder, 'index.html'), '<!doctype html><script type="module" src="page.js"></script>');
}

/** Opens the page in the folder. `served` lists the files that Chromium has fetched from there. */
export async function inChromium(folder, { defer }) {
  const { url, served, stop } = await serveFolder(folder);
  defer(stop);
  const browser = await launchChromium();
  defer(() => browser.close());
  const page = await browser.newPage();
  // By a pattern, so that requests to 127.0.0.1 are not held up.
  await page.route(/^(?!http:\/\/127\.0\.0\.1:\d+\/)/, (route) => route.abort());
  await page.goto(`${url}/index.html`);
  const call = (step, argument) => page.evaluate(([name, given]) => globalThis.steps[name](given), [step, argument]);
  return { call, collectGarbage: () => page.requestGC(), served };
}
