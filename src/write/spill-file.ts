import { randomUUID } from 'node:crypto';
import { type FileHandle, open, unlink } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { deserialize, serialize } from 'node:v8';
import { concat } from '../columns/select.js';
import type { Batch } from '../columns/vector.js';
import type { ByteRange } from '../storage/file-io.js';
import { allocate } from '../support/bytes.js';
import { messageOf, StorageError } from '../support/errors.js';
import { release } from '../support/release.js';

/** Batches set aside in a temporary file, which the system removes even if the process is killed. */
export class SpillFile {
  readonly #path = join(tmpdir(), `icecore-${randomUUID()}.spill`);
  #handle: Promise<FileHandle> | undefined;
  #size = 0;

  async write(batch: Batch): Promise<ByteRange> {
    const bytes = serialize(batch);
    const range = { offset: this.#size, length: bytes.length };
    this.#size += bytes.length;
    await this.#use(
      async (handle) => (await handle.write(bytes, 0, bytes.length, range.offset)).bytesWritten,
      bytes.length,
    );
    return range;
  }

  async read({ offset, length }: ByteRange): Promise<Batch> {
    const bytes = allocate(length);
    await this.#use(async (handle) => (await handle.read(bytes, 0, length, offset)).bytesRead, length);
    const batch: Batch = deserialize(bytes);
    // The arrays come back as views at any offset; copies are aligned.
    const columns = batch.columns.map((column) => concat([column]));
    release([bytes]);
    return { length: batch.length, columns };
  }

  async close(): Promise<void> {
    const handle = this.#handle;
    this.#handle = undefined;
    await handle?.then((opened) => opened.close()).catch(() => {});
    if (handle && process.platform === 'win32') await unlink(this.#path).catch(() => {});
  }

  async #use(transfer: (handle: FileHandle) => Promise<number>, expected: number): Promise<void> {
    try {
      this.#handle ??= open(this.#path, 'wx+', 0o600).then(async (handle) => {
        if (process.platform !== 'win32') await unlink(this.#path);
        return handle;
      });
      if ((await transfer(await this.#handle)) !== expected) throw new Error('the disk may be full');
    } catch (error) {
      throw new StorageError(`Cannot set rows aside in ${tmpdir()}: ${messageOf(error)}. TMPDIR chooses the folder.`, {
        cause: error,
      });
    }
  }
}
