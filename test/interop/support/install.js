// Installs other people's programs into a cache folder, once, however many processes ask at the same time.
import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, readlinkSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

export const cacheFolder = resolve(
  process.env.ICECORE_TEST_CACHE ?? fileURLToPath(new URL('../../../.cache', import.meta.url)),
);

/** Runs a program to its end and gives `{ stdout, stderr }`. A failure carries the end of what it printed. */
export async function run(command, args, options) {
  try {
    return await promisify(execFile)(command, args, { maxBuffer: 1 << 28, ...options });
  } catch (error) {
    const output = `${error.stdout ?? ''}${error.stderr ?? ''}`.slice(-4000);
    throw new Error(`${command} ${args.join(' ')} failed (${error.code ?? error.signal})\n${output}`);
  }
}

/** The folder that `build(folder)` filled. A different `recipe` gets a different folder, so none changes while in use. */
export async function cached(name, recipe, build) {
  const digest = createHash('sha256').update(JSON.stringify(recipe)).digest('hex').slice(0, 10);
  const folder = join(cacheFolder, `${name}-${digest}`);
  const complete = join(folder, '.complete');
  if (existsSync(complete)) return folder;

  mkdirSync(cacheFolder, { recursive: true });
  await withLock(`${folder}.lock`, async () => {
    if (existsSync(complete)) return;
    console.error(`Preparing ${name} in ${folder}`);
    // Built in place, because Python and conda environments record their own path.
    rmSync(folder, { recursive: true, force: true });
    await build(folder);
    writeFileSync(complete, '');
  });
  return folder;
}

/** A Python environment holding what the requirements file lists. Gives the path of its `python`. */
export async function pythonEnvironment(name, requirementsFile) {
  const path = requirementsFile instanceof URL ? fileURLToPath(requirementsFile) : requirementsFile;
  const folder = await cached(name, readFileSync(path, 'utf8'), async (folder) => {
    await run('python3', ['-m', 'venv', folder]);
    await run(join(folder, 'bin/python'), ['-m', 'pip', 'install', '--quiet', '--no-compile', '-r', path]);
  });
  return join(folder, 'bin/python');
}

/** Packages from conda-forge, such as `['nodejs=24']`. Gives the environment's folder; programs are in its `bin`. */
export function condaEnvironment(name, packages) {
  return cached(name, packages, (folder) =>
    run('micromamba', ['create', '-y', '-q', '-p', folder, '--override-channels', '-c', 'conda-forge', ...packages]),
  );
}

/** The lock is a symbolic link to its owner's process id: made in one step, and taken over when the owner has died. */
async function withLock(path, action) {
  while (!tryLock(path)) {
    // A second lock keeps two waiters from both clearing the first, one of them after it has a new owner.
    if (isAbandoned(path) && tryLock(`${path}.clearing`)) {
      if (isAbandoned(path)) rmSync(path);
      rmSync(`${path}.clearing`);
    }
    await setTimeout(250);
  }
  try {
    await action();
  } finally {
    rmSync(path);
  }
}

function tryLock(path) {
  try {
    symlinkSync(String(process.pid), path);
    return true;
  } catch (error) {
    if (error.code === 'EEXIST') return false;
    throw error;
  }
}

function isAbandoned(path) {
  try {
    process.kill(Number(readlinkSync(path)), 0);
    return false;
  } catch (error) {
    return error.code === 'ESRCH';
  }
}
