// The package as a stranger gets it: outside the checkout, with none of its optional peers.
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
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { root } from '../docs/pages.js';
import { cached, condaEnvironment, run } from './support/install.js';

const TOOLS = ['publint@0.3.25', 'typescript@5.9.3'];
const INSTALL = ['install', '--prefer-offline', '--no-audit', '--no-fund'];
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

beforeAll(async () => {
  for (const major of [20, 24]) nodes[major] = join(await condaEnvironment(`node${major}`, [`nodejs=${major}`]), 'bin');
  tools = await cached('package-tools', TOOLS, (folder) => run('npm', [...INSTALL, '--prefix', folder, ...TOOLS]));

  // A repository of the working tree, so that changes are tested before they are committed.
  const { stdout } = await run('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard'], { cwd: root });
  for (const file of stdout.split('\0').filter((file) => file && existsSync(join(root, file)))) {
    cpSync(join(root, file), at('clone', file));
  }
  const git = (...args) => run('git', ['-c', 'user.name=test', '-c', 'user.email=', ...args], { cwd: at('clone') });
  await git('init', '--quiet');
  await git('add', '.');
  await git('commit', '--quiet', '--no-gpg-sign', '--message', 'Test');
});

afterAll(() => rmSync(scratch, { recursive: true, force: true }));

test('the lock file names no registry', () => {
  expect(readFileSync(join(root, 'package-lock.json'), 'utf8')).not.toContain('"resolved"');
});

test('publint finds nothing in the tarball', async () => {
  await projectFrom('tarball');
  const publint = join(tools, 'node_modules/.bin/publint');
  const { stdout } = await runOn(24, scratch, publint, '--strict', '--level', 'warning', tarball);
  expect(stdout).toContain('All good!');
});

test('both ways install the same files, and no optional peer', async () => {
  await Promise.all([projectFrom('tarball'), projectFrom('git')]);
  const filesOf = (name) => readdirSync(at(name, 'node_modules/icecore'), { recursive: true }).sort();
  expect(filesOf('git')).toEqual(filesOf('tarball'));
  expect(Object.keys(manifest.peerDependencies).filter((peer) => existsSync(at('tarball/node_modules', peer)))).toEqual(
    [],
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

describe.for([20, 24])('on Node %i', (major) => {
  test.for(['tarball', 'git'])('from the %s, the demo runs', async (name) => {
    const { stdout } = await runOn(
      major,
      await projectFrom(name),
      'node_modules/.bin/icecore',
      'demo',
      '--output',
      'json',
    );
    expect(JSON.parse(stdout)).toMatchObject({ orders: 40, revenue: 106.15 });
  });

  test.for([
    ['tarball', 'imports.mjs'],
    ['tarball', 'requires.cjs'],
    ['git', 'imports.mjs'],
    ['git', 'requires.cjs'],
  ])('from the %s, %s uses every entry point', async ([name, file]) => {
    const { stdout, stderr } = await runOn(major, await projectFrom(name), 'node', file);
    const expected = { node: major, rows: 2, status: 200, withoutPeer: 'NOT_INSTALLED' };
    expect({ ...JSON.parse(stdout), stderr }).toEqual({ ...expected, stderr: '' });
  });

  test.for(['esm', 'cjs'])(
    "from the tarball, a bundle as %s, made with the manual's flags, appends and scans",
    async (format) => {
      const [command] = /^esbuild [^`]+(?=```)/m.exec(readFileSync(join(root, 'docs/package.md'), 'utf8'));
      const flags = [...command.matchAll(/'(--[^']+)'|--\S+/g)]
        .map(([bare, quoted]) => quoted ?? bare)
        .filter((flag) => !/^--(format|outfile)/.test(flag) && (format === 'esm' || !flag.startsWith('--banner')));
      const folder = at(`bundle-${major}-${format}`);
      const bundle = join(folder, format === 'esm' ? 'app.mjs' : 'app.cjs');
      const esbuild = join(root, 'node_modules/.bin/esbuild');
      await runOn(
        major,
        await projectFrom('tarball'),
        esbuild,
        'app.js',
        ...flags,
        `--format=${format}`,
        `--outfile=${bundle}`,
      );

      mkdirSync(join(folder, 'node_modules'));
      for (const name of major === 20 ? ['@bokuweb', 'libsql', '@libsql', '@neon-rs', 'detect-libc'] : []) {
        cpSync(at('tarball/node_modules', name), join(folder, 'node_modules', name), { recursive: true });
      }
      // An application's own file of this name is not icecore's worker.
      writeFileSync(join(folder, 'worker.js'), "process.getBuiltinModule('node:fs').writeFileSync('started', '');");
      const { stdout, stderr } = await runOn(major, folder, 'node', bundle);
      expect({ ...JSON.parse(stdout), stderr }).toEqual({ rows: 300_000, last: 'row 299999', stderr: '' });
      expect(existsSync(join(folder, 'started'))).toBe(false);
    },
  );
});
