import { lstat, realpath } from 'node:fs/promises';
import { basename, dirname, isAbsolute, join } from 'node:path';

export function isAbsolutePath(path: string): boolean {
  return isAbsolute(path);
}

/** Where a path really leads, though its end need not exist yet. `undefined` if that cannot be told. */
export async function followLinks(path: string): Promise<string | undefined> {
  const missing: string[] = [];
  for (let existing = path; ; existing = dirname(existing)) {
    try {
      return join(await realpath(existing), missing.reverse().join('/'));
    } catch (error) {
      const isAbsent = (error as NodeJS.ErrnoException).code === 'ENOENT' && existing !== dirname(existing);
      // A link to nowhere is reported as absent too.
      if (!isAbsent || (await lstat(existing).catch(() => undefined))?.isSymbolicLink()) return undefined;
      missing.push(basename(existing));
    }
  }
}
