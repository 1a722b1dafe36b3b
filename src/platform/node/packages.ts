import { NotInstalledError } from '../../support/errors.js';

/**
 * Loads a package that may not be installed. No bundler sees its name, so none fails for want of it or on its native code.
 *
 * @example const pg = await importOptional<typeof import('pg')>('pg', 'A PostgreSQL catalog');
 */
export async function importOptional<Module>(name: string, neededBy: string): Promise<Module> {
  try {
    return await import(/* @vite-ignore */ /* webpackIgnore: true */ name);
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    // A package that is there but lacks one of its own dependencies is a different problem.
    if (!code?.endsWith('MODULE_NOT_FOUND') || !message.includes(`'${name}'`)) throw error;
    const advice = `Install it, beside the bundle if the program is bundled, with: npm install ${name}`;
    throw new NotInstalledError(`${neededBy} needs the package ${name}. ${advice}`, { cause: error });
  }
}
