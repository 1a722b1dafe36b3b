// The package as a stranger gets it: outside the checkout, with none of its optional peers.
import { spawnSync } from 'node:child_process';
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { root } from '../docs/pages.js';
import { startWorker } from './runtimes/workerd.js';
import { INSTALL, openPage, packageTools, startVite, viteBuild, wranglerBuild } from './support/bundlers.js';
import { launchChromium } from './support/chromium.js';
import { condaEnvironment, run } from './support/install.js';

const manifest = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
const scratch = mkdtempSync(join(tmpdir(), 'icecore-package-'));
const at = (...parts) => join(scratch, ...parts);
const tarball = at(`icecore-${manifest.version}.tgz`);
const nodes = {};
let tools;
const installs = {};

/** Runs with that Node first on the path, in a shell that knows nothing of this test run or of the user's catalogs. */
function runOn(major, cwd, command, ...args) {
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^(npm_(?!config_(registry|cache))|ICECORE_|PYICEBERG_|VITEST|NODE_ENV|NODE_PATH)/.test(name),
  );
  const folders = process.env.PATH.split(delimiter).filter((folder) => !folder.includes('node_modules'));
  const env = { ...Object.fromEntries(inherited), PATH: [nodes[major], ...folders].join(delimiter), NO_COLOR: '1' };
  return run(command, args, { cwd, env });
}

async function install(major, name, ...specs) {
  cpSync(new URL('../fixtures/consumer', import.meta.url), at(name), { recursive: true });
  await runOn(major, at(name), 'npm', ...INSTALL, ...specs);
  return at(name);
}

const INSTALLERS = {
  async tarball() {
    symlinkSync(join(root, 'node_modules'), at('clone/node_modules'));
    await runOn(20, at('clone'), 'npm', 'pack', '--pack-destination', scratch);
    return install(20, 'tarball', tarball, `@types/node@${manifest.devDependencies['@types/node']}`);
  },
  git: () => install(24, 'git', `git+file://${at('clone')}`),
};

/** The folder of a project that has installed the package in that way. */
function projectFrom(source) {
  installs[source] ??= INSTALLERS[source]();
  return installs[source];
}

async function expectDemoToRun(major, source) {
  const { stdout } = await runOn(
    major,
    await projectFrom(source),
    'node_modules/.bin/icecore',
    'demo',
    '--output',
    'json',
  );
  expect(JSON.parse(stdout)).toMatchObject({ orders: 40, revenue: 106.15 });
}

/** With no flag but what it is for and where it goes. Any warning fails. */
async function esbuild(entry, outfile, ...target) {
  const args = [entry, '--bundle', ...target, `--outfile=${outfile}`, '--log-level=warning'];
  const { stderr } = await runOn(24, await projectFrom('tarball'), join(root, 'node_modules/.bin/esbuild'), ...args);
  expect(stderr).toBe('');
}

beforeAll(async () => {
  for (const major of [20, 24]) nodes[major] = join(await condaEnvironment(`node${major}`, [`nodejs=${major}`]), 'bin');
  tools = await packageTools();

  // A repository of the working tree, so that changes are tested before they are committed.
  const { stdout } = await run('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard'], { cwd: root });
  for (const file of stdout.split('\0').filter((file) => file && existsSync(join(root, file)))) {
    cpSync(join(root, file), at('clone', file));
  }
  const git = (...args) => run('git', ['-c', 'user.name=test', '-c', 'user.email=', ...args], { cwd: at('clone') });
  await git('init', '--quiet');
  await git('add', '.');
  await git('commit', '--quiet', '--no-gpg-sign', '--message', 'Test');
  // It is slow, so it goes on beside the other tests. The last ones await it, and report its failure.
  projectFrom('git').catch(() => {});
});

afterAll(async () => {
  await Promise.allSettled(Object.values(installs));
  rmSync(scratch, { recursive: true, force: true });
});

test('the lock file names no registry', () => {
  expect(readFileSync(join(root, 'package-lock.json'), 'utf8')).not.toContain('"resolved"');
});

test('publint finds nothing in the tarball', async () => {
  await projectFrom('tarball');
  const publint = join(tools, 'node_modules/.bin/publint');
  const { stdout } = await runOn(24, scratch, publint, '--strict', '--level', 'warning', tarball);
  expect(stdout).toContain('All good!');
});

test('the tarball holds the build, and the two files that the command line reads', async () => {
  await projectFrom('tarball');
  const paths = (await run('tar', ['-tzf', tarball])).stdout.trim().split('\n');
  const built = /^package\/dist\/((node|web|cli)\/.*\.js|types\/.*\.d\.ts|wasm\/.*\.(js|wasm))$/;
  expect(paths.filter((path) => !built.test(path)).sort()).toEqual(
    [
      'LICENSE',
      'README.md',
      'assets/orders.csv',
      'assets/spark/driver.py',
      'dist/LICENSES.txt',
      'dist/explorer.js',
      'package.json',
    ].map((path) => `package/${path}`),
  );
});

test.for([
  ['the one that builds it', () => root],
  ['5.9', () => tools],
])('from the tarball, a strict consumer type-checks, declarations included, with TypeScript %s', async ([, home]) => {
  const { stdout } = await runOn(
    24,
    await projectFrom('tarball'),
    'node',
    join(home(), 'node_modules/typescript/bin/tsc'),
  );
  expect(stdout).toBe('');
});

test.for([
  ['browser', false],
  ['worker', false],
  ['worker', true],
])(
  "in a %s, a consumer and our declarations type-check (Node's types, which apache-arrow brings: %s)",
  async ([runtime, hasNodeTypes]) => {
    const project = at(`types-${runtime}-${hasNodeTypes}`);
    await projectFrom('tarball');
    cpSync(new URL('../fixtures/consumer', import.meta.url), project, { recursive: true });
    const filter = (path) => !/\.(js|mjs|map)$/.test(path) && (hasNodeTypes || !path.includes('@types'));
    for (const name of ['icecore', 'apache-arrow', 'flatbuffers', '@types', 'undici-types']) {
      cpSync(at('tarball/node_modules', name), join(project, 'node_modules', name), { recursive: true, filter });
    }
    symlinkSync(join(tools, 'node_modules/@cloudflare'), join(project, 'node_modules/@cloudflare'));
    const tsc = [join(root, 'node_modules/typescript/bin/tsc'), '-p', `tsconfig.${runtime}.json`, '--listFiles'];
    const lines = spawnSync(process.execPath, tsc, { cwd: project, encoding: 'utf8' }).stdout.split('\n');
    expect(lines).toContain(join(project, 'node_modules/icecore/dist/types/index.d.ts'));
    expect(lines.some((line) => line.includes('/@types/node/'))).toBe(hasNodeTypes);
    const isOthers = (line) => /node_modules\/(?!icecore\/)[^(]*\(\d+,\d+\): error/.test(line);
    expect(lines.filter((line) => line.includes('error TS') && !isOthers(line))).toEqual([]);
  },
);

describe.for([20, 24])('on Node %i', (major) => {
  test('the demo runs', () => expectDemoToRun(major, 'tarball'));

  test.for(['imports.mjs', 'requires.cjs'])('%s uses every entry point', async (file) => {
    const { stdout, stderr } = await runOn(major, await projectFrom('tarball'), 'node', file);
    const expected = { node: major, rows: 2, status: 200, withoutPeer: 'NOT_INSTALLED' };
    expect({ ...JSON.parse(stdout), stderr }).toEqual({ ...expected, stderr: '' });
  });

  test('two copies in one process do not disturb each other', async () => {
    const project = await projectFrom('tarball');
    cpSync(join(project, 'node_modules/icecore'), join(project, 'node_modules/icecore-copy'), { recursive: true });
    const { stdout, stderr } = await runOn(major, project, 'node', 'two-copies.mjs');
    expect({ ...JSON.parse(stdout), stderr }).toEqual({ compared: 4, areDistinct: true, stderr: '' });
  });

  test.for(['esm', 'cjs'])(
    "esbuild's bundle as %s runs, and names the native packages that it lacks",
    async (format) => {
      const folder = at(`bundle-${major}-${format}`);
      const bundle = join(folder, format === 'esm' ? 'app.mjs' : 'app.cjs');
      await esbuild('app.js', bundle, '--platform=node', `--format=${format}`);
      writeFileSync(join(folder, '.pyiceberg.yaml'), 'catalog:\n  configured:\n    warehouse: lake\n');
      cpSync(new URL('../fixtures/ingest/book.xlsx', import.meta.url), join(folder, 'book.xlsx'));
      // An application's own file of this name is not icecore's worker.
      writeFileSync(join(folder, 'worker.js'), "process.getBuiltinModule('node:fs').writeFileSync('started', '');");
      const outcome = async () => {
        rmSync(join(folder, 'lake'), { recursive: true, force: true });
        const { stdout, stderr } = await runOn(major, folder, 'node', bundle);
        expect(stderr).toBe('');
        return JSON.parse(stdout);
      };
      const advice = (name) => expect.stringMatching(new RegExp(`beside the bundle.*npm install ${name}$`));
      const install = (name) => {
        mkdirSync(join(folder, 'node_modules'), { recursive: true });
        symlinkSync(at('tarball/node_modules', name), join(folder, 'node_modules', name));
      };

      if (major === 20) {
        expect(await outcome()).toEqual({ error: advice('libsql') });
        install('libsql');
      }
      const expected = { rows: 120_000, explorer: expect.stringContaining('text/html'), cell: 'Zoë & <co>' };
      expect(await outcome()).toEqual({ ...expected, last: advice('@duckdb/node-api') });
      install('@duckdb');
      expect(await outcome()).toEqual({ ...expected, last: 'row 119999' });
      expect(existsSync(join(folder, 'lake/db/t'))).toBe(true);
      expect(existsSync(join(folder, 'started'))).toBe(false);
    },
  );
});

describe('for the web', () => {
  const expected = {
    names: ['zstd', 'snappy', 'gzip'],
    statuses: [200, 200],
    lacking: ['UNSUPPORTED_FEATURE', 'UNSUPPORTED_FEATURE'],
  };
  let browser;
  beforeAll(async () => {
    browser = await launchChromium();
    return () => browser.close();
  });

  async function expectToRun(command, folder) {
    const { url, stop } = await startVite(command, folder);
    onTestFinished(stop);
    const { page, problems } = await openPage(browser, url);
    expect(await page.locator('output:not(:empty)').textContent({ timeout: 90_000 })).toBe(JSON.stringify(expected));
    expect(problems).toEqual([]);
  }

  test("esbuild's bundle runs in Chromium", async () => {
    await esbuild('page.js', at('esbuild/page.js'));
    cpSync(at('tarball/index.html'), at('esbuild/index.html'));
    await expectToRun('preview', at('esbuild'));
  });

  test("Vite's build runs in Chromium", async () => {
    const { stderr } = await viteBuild(await projectFrom('tarball'), at('tarball/vite'));
    expect(stderr).toBe('');
    await expectToRun('preview', at('tarball/vite'));
  });

  test("Vite's dev server runs it in Chromium", async () => expectToRun('dev', await projectFrom('tarball')));

  test("Wrangler's bundle runs in workerd", async () => {
    const { stderr } = await wranglerBuild(await projectFrom('tarball'), at('wrangler'));
    expect(stderr).toBe('');
    const { url, stop } = await startWorker(at('wrangler/worker.js'));
    onTestFinished(stop);
    expect(await (await fetch(url)).json()).toEqual(expected);
  });
});

test('both ways install the same files, and no optional peer', async () => {
  await Promise.all([projectFrom('tarball'), projectFrom('git')]);
  const filesOf = (name) => readdirSync(at(name, 'node_modules/icecore'), { recursive: true }).sort();
  expect(filesOf('git')).toEqual(filesOf('tarball'));
  expect(Object.keys(manifest.peerDependencies).filter((peer) => existsSync(at('tarball/node_modules', peer)))).toEqual(
    [],
  );
});

test.for([20, 24])('from git, the demo runs on Node %i', (major) => expectDemoToRun(major, 'git'));
