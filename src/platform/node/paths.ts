const { resolve, sep } = process.getBuiltinModule('node:path');

export const HAS_DRIVE_LETTERS: boolean = sep === '\\';

/** Absolute, with forward slashes and no dot segments. */
export function resolvePath(path: string): string {
  return resolve(path).split(sep).join('/');
}
