import { NotInstalledError } from './errors.js';

/**
 * Loads an optional peer dependency. `load` holds the literal `import()`, so that types and bundlers see it.
 *
 * @example const pg = await importOptional('pg', 'A PostgreSQL catalog', () => import('pg'));
 */
export async function importOptional<T>(name: string, neededBy: string, load: () => Promise<T>): Promise<T> {
  try {
    return await load();
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    // A package that is there but lacks one of its own dependencies is a different problem.
    if (!code?.endsWith('MODULE_NOT_FOUND') || !message.includes(`'${name}'`)) throw error;
    throw new NotInstalledError(`${neededBy} needs the package ${name}. Install it with: npm install ${name}`, {
      cause: error,
    });
  }
}
