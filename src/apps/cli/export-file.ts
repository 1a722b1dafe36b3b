import { randomUUID } from 'node:crypto';
import { createWriteStream, existsSync, realpathSync, renameSync, rmSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import { IcebergError, messageOf, StorageError, throwIfAborted } from '../../support/errors.js';

/** The file appears whole or not at all. A name that ends in `.gz` is compressed. */
export async function writeFile(path: string, chunks: AsyncIterable<Uint8Array>, signal: AbortSignal): Promise<void> {
  const existing = statSync(path, { throwIfNoEntry: false });
  // A device or a named pipe cannot be replaced, and a link keeps leading to its file.
  const isReplaced = existing?.isFile() ?? true;
  const target = existing?.isFile() ? realpathSync(path) : path;
  if (!existsSync(dirname(target))) throw new StorageError(`Cannot write ${path}: its folder does not exist.`);
  const written = isReplaced ? join(dirname(target), `.${basename(target)}.${randomUUID().slice(0, 8)}`) : target;
  const file = createWriteStream(written, { mode: existing?.mode });
  try {
    await (/\.gz$/i.test(path) ? pipeline(chunks, createGzip(), file, { signal }) : pipeline(chunks, file, { signal }));
    if (isReplaced) renameSync(written, target);
  } catch (error) {
    if (!file.closed) await new Promise<void>((resolve) => file.once('close', resolve).destroy());
    if (isReplaced) rmSync(written, { force: true });
    throwIfAborted(signal);
    throw error instanceof IcebergError ? error : new StorageError(`Cannot write ${path}: ${messageOf(error)}`);
  }
}
