export function isAbsolutePath(path: string): boolean {
  return path.startsWith('/');
}

/** With no disk, no path leads anywhere. */
export async function followLinks(_path: string): Promise<string | undefined> {
  return undefined;
}
