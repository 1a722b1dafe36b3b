// The other JavaScript runtimes and their tools, installed into the test cache on first use.
import { delimiter, dirname, join } from 'node:path';
import { cached, condaEnvironment, run } from '../support/install.js';

/** Keeps the tools from reporting usage, looking for updates and asking Cloudflare where they are. */
export const QUIET = {
  DO_NOT_TRACK: '1',
  DENO_NO_UPDATE_CHECK: '1',
  WRANGLER_SEND_METRICS: 'false',
  WRANGLER_SEND_ERROR_REPORTS: 'false',
  WRANGLER_HIDE_BANNER: 'true',
  CLOUDFLARE_CF_FETCH_ENABLED: 'false',
};

const CLOUDFLARE = ['miniflare@5.20261208.1', 'wrangler@4.173.1'];

export const TOOLS = {
  /** The program that Miniflare and Wrangler run on. */
  node24: async () => join(await condaEnvironment('node24', ['nodejs=24']), 'bin/node'),
  /** The package's folder. */
  miniflare: async () => join(await fromNpm('cloudflare', CLOUDFLARE), 'miniflare'),
  /** A script for `node24`. */
  wrangler: async () => join(await fromNpm('cloudflare', CLOUDFLARE), 'wrangler/bin/wrangler.js'),
  /** The program. Its package's install script puts it in place, as Deno's does. */
  bun: async () => join(await fromNpm('bun', ['bun@1.5.0'], { scripts: true }), '.bin/bun'),
  /** The program. */
  deno: async () => join(await fromNpm('deno', ['deno@2.9.6'], { scripts: true }), 'deno/deno'),
  /** The package's folder, with its dependencies beside it. */
  icebird: async () => join(await fromNpm('icebird', ['icebird@0.3.1']), 'icebird'),
};

/** For a tool's process: quiet, and with Node 24 first on the path. */
export async function toolEnvironment() {
  return { ...process.env, ...QUIET, PATH: `${dirname(await TOOLS.node24())}${delimiter}${process.env.PATH}` };
}

/** Gives the `node_modules` that holds the packages. */
async function fromNpm(name, packages, { scripts = false } = {}) {
  const prefix = await cached(name, packages, async (folder) => {
    const flags = ['--prefix', folder, `--ignore-scripts=${!scripts}`, '--no-audit', '--no-fund'];
    await run('npm', ['install', ...flags, ...packages], { env: await toolEnvironment() });
  });
  return join(prefix, 'node_modules');
}
