// The servers' programs, installed into the test cache on first use. Each resolves to a folder of programs.
import { join } from 'node:path';
import { cached, condaEnvironment, run } from '../support/install.js';

export async function fromConda(name, version) {
  return join(await condaEnvironment(name, [`${name}=${version}`]), 'bin');
}

export async function fromPip(name, requirement) {
  const venv = await cached(name, requirement, async (folder) => {
    await run('python3', ['-m', 'venv', folder]);
    await run(join(folder, 'bin/pip'), ['install', '--quiet', '--no-compile', requirement]);
  });
  return join(venv, 'bin');
}

export async function fromNpm(name, version) {
  const prefix = await cached(name, version, (folder) =>
    run('npm', ['install', '--prefix', folder, '--ignore-scripts', '--no-audit', '--no-fund', `${name}@${version}`]),
  );
  return join(prefix, 'node_modules/.bin');
}
