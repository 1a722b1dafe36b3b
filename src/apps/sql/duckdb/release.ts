import type { Scratch } from './scratch.js';
import type { Session } from './session.js';

const abandoned = new FinalizationRegistry<() => void>((release) => release());

/**
 * A reader that stops asking for rows never reaches its `finally`. Its session and files then go when the signal is
 * aborted, or when the returned function, which only the reader may hold, is collected.
 */
export function releaserOf(session: Session, scratch: Scratch, signal: AbortSignal | undefined): () => Promise<void> {
  const resources = new Resources(session, scratch, signal);
  const release = () => {
    abandoned.unregister(release);
    return resources.release();
  };
  abandoned.register(release, resources.releaseUnasked, release);
  return release;
}

class Resources {
  readonly #session: Session;
  readonly #scratch: Scratch;
  readonly #signal: AbortSignal | undefined;

  constructor(session: Session, scratch: Scratch, signal: AbortSignal | undefined) {
    this.#session = session;
    this.#scratch = scratch;
    this.#signal = signal;
    signal?.addEventListener('abort', this.releaseUnasked);
  }

  async release(): Promise<void> {
    this.#signal?.removeEventListener('abort', this.releaseUnasked);
    try {
      this.#session.close();
    } finally {
      await this.#scratch.remove();
    }
  }

  /** Nobody is there to hear of a failure, and files that stay go when the process ends. */
  readonly releaseUnasked = (): void => void this.release().catch(() => {});
}
