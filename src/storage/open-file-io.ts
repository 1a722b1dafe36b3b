import type { FileIO, Properties } from './file-io.js';
import { LocalFileIO } from './local-file-io.js';

/** The store for a catalog's or table's properties. */
export function openFileIO(_properties: Properties): FileIO {
  return new LocalFileIO();
}
