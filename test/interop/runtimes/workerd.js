// Runs a Worker in workerd, as Cloudflare would, but without `nodejs_compat` and with only 127.0.0.1 in reach.
import { copyFileSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { launch, scratchFolder } from '../servers/launch.js';
import { TOOLS, toolEnvironment } from './tools.js';

const HOST_SCRIPT = fileURLToPath(new URL('miniflare-host.js', import.meta.url));

/** Writes `worker.js` and the WebAssembly that it imports into `folder`, as Wrangler does. `icecore` is the built package. */
export async function bundleWorker(entry, folder, esbuildOptions = {}) {
  const wasmModules = {
    name: 'wasm-modules',
    setup: (bundler) =>
      bundler.onResolve({ filter: /\.wasm$/ }, ({ path, resolveDir }) => {
        copyFileSync(resolve(resolveDir, path), join(folder, basename(path)));
        return { path: `./${basename(path)}`, external: true };
      }),
  };
  await build({
    entryPoints: [entry instanceof URL ? fileURLToPath(entry) : entry],
    outfile: join(folder, 'worker.js'),
    bundle: true,
    format: 'esm',
    target: 'es2024',
    conditions: ['workerd', 'worker', 'browser'],
    external: ['cloudflare:*'],
    logLevel: 'error',
    ...esbuildOptions,
    plugins: [wasmModules, ...(esbuildOptions.plugins ?? [])],
  });
}

/**
 * Bundles `entry`, a path or a file's URL, and serves it. `r2` and `d1` list the names of bindings, which start empty;
 * `vars` are plain values in `env`. `esbuild` and `miniflare` add to those tools' options.
 * Gives `{ url, inspectorUrl, stop }`.
 */
export async function startWorker(entry, { r2 = [], d1 = [], vars = {}, esbuild, miniflare } = {}) {
  const folder = scratchFolder('workerd');
  await bundleWorker(entry, folder, esbuild);
  const worker = { r2Buckets: r2, d1Databases: d1, bindings: vars, ...miniflare };
  writeFileSync(join(folder, 'options.json'), JSON.stringify(worker));

  let addresses;
  const stop = await launch(await TOOLS.node24(), [HOST_SCRIPT, await TOOLS.miniflare()], {
    folder,
    env: await toolEnvironment(),
    // So that Miniflare ends workerd too.
    signal: 'SIGTERM',
    ready() {
      addresses = JSON.parse(readFileSync(join(folder, 'addresses.json'), 'utf8'));
    },
  });
  return { ...addresses, stop };
}
