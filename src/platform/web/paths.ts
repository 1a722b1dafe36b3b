export const HAS_DRIVE_LETTERS: boolean = false;

/** There is no disk, but a table may record local paths, which are compared when it is relocated. */
export function resolvePath(path: string): string {
  const parts: string[] = [];
  for (const part of path.split('/')) {
    if (part === '..') parts.pop();
    else if (part !== '' && part !== '.') parts.push(part);
  }
  return `/${parts.join('/')}`;
}
