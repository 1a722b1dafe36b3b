import { concatBytes } from '../../support/bytes.js';
import { handledLater, settleAll } from '../../support/concurrency.js';
import { StorageError } from '../../support/errors.js';
import type { OutputFile } from '../file-io.js';
import type { Attempt, Connections } from './connections.js';
import { RequestFailure } from './request-failure.js';

const MAX_PARTS = 10_000;

/** Writes an object in parts of equal size, as R2 demands, or in one request if it fits in a part. */
export class MultipartUpload implements OutputFile {
  readonly #connections: Connections;
  readonly #location: string;
  readonly #partSize: number;
  readonly #partsInFlight: number;
  /** The part being gathered. A full one waits for another byte, since the last part must be known as such. */
  #gathered: Uint8Array[] = [];
  #gatheredSize = 0;
  #sentSize = 0;
  #upload: string | undefined;
  readonly #tags: Promise<string>[] = [];
  #state: 'open' | 'closed' | 'discarded' = 'open';
  /** A request that makes the object visible has been sent, whatever came of it. */
  #published = false;

  constructor(connections: Connections, location: string, partSize: number, partsInFlight: number) {
    this.#connections = connections;
    this.#location = location;
    this.#partSize = partSize;
    this.#partsInFlight = partsInFlight;
  }

  write(parts: readonly Uint8Array[]): Promise<void> {
    return this.#orDiscard(async () => {
      for (const bytes of parts) {
        for (let at = 0; at < bytes.length; ) {
          if (this.#gatheredSize === this.#partSize) await this.#sendPart(false);
          const piece = bytes.subarray(at, at + this.#partSize - this.#gatheredSize);
          this.#gathered.push(piece);
          this.#gatheredSize += piece.length;
          at += piece.length;
        }
      }
    });
  }

  close(): Promise<void> {
    return this.#orDiscard(async () => {
      this.#published = true;
      if (this.#upload === undefined) {
        const bytes = this.#takeGathered();
        await this.#run((client, key) => client.put(key, bytes));
      } else {
        await this.#sendPart(true);
        await this.#complete(this.#upload, await settleAll(this.#tags));
        this.#upload = undefined;
      }
      this.#state = 'closed';
    });
  }

  async abort(): Promise<void> {
    await this.#discard();
    if (!this.#published) return;
    this.#published = false;
    await this.#run((client, key) => client.delete([key])).catch(() => {});
  }

  async #sendPart(last: boolean): Promise<void> {
    if (this.#tags.length === MAX_PARTS) {
      throw new StorageError(`${this.#location} needs over ${MAX_PARTS} parts. Raise multipart.part-size-bytes.`);
    }
    this.#upload ??= await this.#run((client, key) => client.startUpload(key));
    const upload = this.#upload;
    await this.#tags.at(-this.#partsInFlight);
    const part = { number: this.#tags.length + 1, offset: this.#sentSize, bytes: this.#takeGathered(), last };
    this.#sentSize += part.bytes.length;
    this.#tags.push(handledLater(this.#run((client, key, again) => client.uploadPart(key, upload, part, again))));
  }

  #complete(upload: string, tags: readonly string[]): Promise<void> {
    return this.#run(async (client, key, again) => {
      try {
        await client.completeUpload(key, upload, tags);
      } catch (error) {
        // The upload is gone if an earlier attempt completed it and only its answer was lost.
        const gone = again && error instanceof RequestFailure && error.missing;
        if (!gone || (await client.size(key)) !== this.#sentSize) throw error;
      }
    });
  }

  #takeGathered(): Uint8Array {
    const pieces = this.#gathered;
    this.#gathered = [];
    this.#gatheredSize = 0;
    return pieces.length === 1 ? pieces[0] : concatBytes(pieces);
  }

  async #orDiscard(work: () => Promise<void>): Promise<void> {
    if (this.#state !== 'open') throw new StorageError(`Cannot write ${this.#location}: it was ${this.#state}.`);
    try {
      await work();
    } catch (error) {
      await this.#discard();
      throw error;
    }
  }

  async #discard(): Promise<void> {
    const upload = this.#upload;
    this.#state = 'discarded';
    this.#upload = undefined;
    this.#gathered = [];
    // A part that arrived after the abort would be kept, and charged for.
    await Promise.allSettled(this.#tags);
    if (upload !== undefined) await this.#run((client, key) => client.abortUpload(key, upload)).catch(() => {});
  }

  #run<T>(attempt: Attempt<T>): Promise<T> {
    return this.#connections.run('write', this.#location, attempt);
  }
}
