// The servers' programs, installed into the test cache on first use. Each resolves to a folder of programs.
import { join } from 'node:path';
import { cached, condaEnvironment, run } from '../support/install.js';

export const PROGRAMS = {
  azurite: () => fromNpm('azurite', '3.35.0'),
  gcs: () => fromPip('gcs', 'gcp-storage-emulator==2026.7.19'),
  moto: () => fromPip('moto', 'moto[server]==5.2.5'),
  postgres: () => fromConda('postgresql', '18.6'),
  seaweed: () => fromConda('seaweedfs', '4.18'),
};

async function fromConda(name, version) {
  return join(await condaEnvironment(name, [`${name}=${version}`]), 'bin');
}

async function fromPip(name, requirement) {
  const venv = await cached(name, requirement, async (folder) => {
    await run('python3', ['-m', 'venv', folder]);
    await run(join(folder, 'bin/pip'), ['install', '--quiet', '--no-compile', requirement]);
  });
  return join(venv, 'bin');
}

async function fromNpm(name, version) {
  const prefix = await cached(name, version, (folder) =>
    run('npm', ['install', '--prefix', folder, '--ignore-scripts', '--no-audit', '--no-fund', `${name}@${version}`]),
  );
  return join(prefix, 'node_modules/.bin');
}
