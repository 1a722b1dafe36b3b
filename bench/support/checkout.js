import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

/** Makes the side's icecore, which `--against` changes, a dependency of the programs in the folder. */
export function linkIcecore(folder) {
  linkPackage(folder, 'icecore', fileURLToPath(new URL('.', import.meta.resolve('icecore/package.json'))));
}

export function linkPackage(folder, name, target) {
  mkdirSync(join(folder, 'node_modules'), { recursive: true });
  symlinkSync(target, join(folder, 'node_modules', name));
}
