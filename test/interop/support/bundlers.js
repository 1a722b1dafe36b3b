// Vite and Wrangler, run on a project with no flags but those that say where things go.
import { join } from 'node:path';
import { TOOLS, toolEnvironment } from '../runtimes/tools.js';
import { answers, freePorts, launch, scratchFolder } from '../servers/launch.js';
import { cached, run } from './install.js';

const PACKAGES = ['publint@0.3.25', 'typescript@5.9.3', 'vite@8.4.5', '@cloudflare/workers-types@5.20261223.1'];
export const INSTALL = ['install', '--prefer-offline', '--no-audit', '--no-fund'];

/** The folder whose `node_modules` has the tools that users point at the package. */
export function packageTools() {
  return cached('package-tools', PACKAGES, (folder) => run('npm', [...INSTALL, '--prefix', folder, ...PACKAGES]));
}

const viteScript = async () => join(await packageTools(), 'node_modules/vite/bin/vite.js');

async function environment() {
  const inherited = Object.entries(await toolEnvironment()).filter(([name]) => !/^(VITEST|NODE_ENV)/.test(name));
  return { ...Object.fromEntries(inherited), NO_COLOR: '1' };
}

export async function viteBuild(project, outDir) {
  const args = [await viteScript(), 'build', project, '--outDir', outDir];
  return run(await TOOLS.node24(), args, { env: await environment() });
}

/** `command` is `dev`, or `preview` to serve a folder as it is. Gives `{ url, stop }`. */
export async function startVite(command, folder) {
  const [port] = await freePorts(1);
  const url = `http://127.0.0.1:${port}`;
  const where = command === 'preview' ? ['--outDir', folder] : [folder];
  const args = [await viteScript(), command, ...where, '--host', '127.0.0.1', '--port', `${port}`, '--strictPort'];
  const options = { folder: scratchFolder('vite'), env: await environment(), ready: () => answers(url) };
  return { url, stop: await launch(await TOOLS.node24(), args, options) };
}

/** A dry run, which needs no account and sends nothing. Its settings and logs go beside its output. */
export async function wranglerBuild(project, outDir) {
  const args = [await TOOLS.wrangler(), 'deploy', '--dry-run', '--outdir', outDir];
  const env = { ...(await environment()), XDG_CONFIG_HOME: join(outDir, 'settings') };
  return run(await TOOLS.node24(), args, { cwd: project, env });
}

/** A page that reaches only 127.0.0.1, and the list to which its errors and warnings go. */
export async function openPage(browser, url) {
  const page = await browser.newPage();
  const problems = [];
  page.on('pageerror', (error) => problems.push(error.message));
  page.on('console', (message) => ['error', 'warning'].includes(message.type()) && problems.push(message.text()));
  await page.route(
    ({ hostname }) => hostname !== '127.0.0.1',
    (route) => route.abort(),
  );
  await page.goto(url);
  return { page, problems };
}
