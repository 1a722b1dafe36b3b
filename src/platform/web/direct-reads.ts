import type { ByteRange } from '../../storage/file-io.js';
import { lacking } from './lacking.js';

export function readDirectly(location: string, _ranges: readonly ByteRange[]): Uint8Array[] {
  throw lacking(`${location} is on a local disk`, 'Give a whole address.');
}
