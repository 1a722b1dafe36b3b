// Installs and builds whatever is missing or stale, so that any npm script works first in a fresh clone.
import { spawnSync } from 'node:child_process';
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const root = fileURLToPath(new URL('..', import.meta.url));
const modified = (path) => statSync(join(root, path), { throwIfNoEntry: false })?.mtimeMs ?? 0;

function run(command, args) {
  const shell = command === 'npm' && process.platform === 'win32';
  const { status } = spawnSync(command, args, { cwd: root, stdio: ['ignore', 2, 2], shell });
  if (status !== 0) process.exit(status ?? 1);
}

if (modified('node_modules/.package-lock.json') < modified('package-lock.json')) {
  run('npm', ['ci', '--ignore-scripts', '--include=dev']);
}
const built = modified('dist/.built');
const isStale = (folder) =>
  readdirSync(join(root, folder), { recursive: true }).some((path) => modified(join(folder, path)) > built);
if (['src', 'kernels', 'assets'].some(isStale)) {
  run(process.execPath, ['scripts/build.js']);
}
