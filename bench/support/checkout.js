import { fileURLToPath } from 'node:url';

/** Where the side's icecore is: this checkout, or the one that `--against` names. */
export function checkoutFolder() {
  return fileURLToPath(new URL('.', import.meta.resolve('icecore/package.json'))).slice(0, -1);
}
