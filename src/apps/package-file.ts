import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

/** The path of a file that the package ships, wherever the build has put the code that asks. */
export function packageFile(path: string): string {
  return join(dirname(createRequire(import.meta.url).resolve('icecore/package.json')), path);
}
