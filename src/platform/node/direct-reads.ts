// How a worker thread reads the local disk: it may block, and it reads into the same memory each time.
import type { ByteRange } from '../../storage/file-io.js';
import { localPath } from '../../storage/locations.js';
import { CorruptFileError } from '../../support/errors.js';
import { allocate } from './bytes.js';
import { diskError } from './disk-errors.js';

const fs = process.getBuiltinModule('node:fs');

const LARGEST_KEPT = 2 ** 24;
let kept: Uint8Array = new Uint8Array(0);

/** The results are good until the next call. As in a decoder, damage is reported without the file's name. */
export function readDirectly(location: string, ranges: readonly ByteRange[]): Uint8Array[] {
  const size = ranges.reduce((sum, { length }) => sum + length, 0);
  const room = size <= kept.length ? kept : allocate(size);
  if (size <= LARGEST_KEPT) kept = room;
  let [descriptor, at] = [-1, 0];
  try {
    descriptor = fs.openSync(localPath(location), 'r');
    return ranges.map(({ offset, length }) => {
      const bytes = room.subarray(at, at + length);
      at += length;
      for (let filled = 0; filled < length; ) {
        const count = fs.readSync(descriptor, bytes, filled, Math.min(length - filled, 2 ** 30), offset + filled);
        if (count === 0) throw new CorruptFileError(`it ends before byte ${offset + length}`);
        filled += count;
      }
      return bytes;
    });
  } catch (error) {
    throw diskError('read', location, error);
  } finally {
    if (descriptor >= 0) fs.closeSync(descriptor);
  }
}
