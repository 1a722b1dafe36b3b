export interface WatchedExchange {
  /** Aborts when the exchange has been silent for too long. */
  readonly signal: AbortSignal;
  heard(): void;
  end(): void;
}

interface Activity {
  /** When its silence will have lasted too long. */
  dueMs: number;
  /** When the server last sent something. */
  heardMs: number;
}

/**
 * Time-outs for requests that the runtime may queue unseen, as Workers and browsers do beyond six connections. While an
 * earlier request is being answered, a later one may only be waiting its turn. Requests share numbers and nothing else.
 */
export class SilenceWatch {
  readonly #limitMs: number;
  readonly #active = new Set<Activity>();

  constructor(limitMs: number) {
    this.#limitMs = limitMs;
  }

  /** The first answer may take `allowance` times the limit. A limit of zero is none. */
  begin(allowance: number): WatchedExchange {
    const limitMs = this.#limitMs;
    const firstMs = limitMs * allowance;
    const controller = new AbortController();
    // A Worker's request that was cancelled never ends its exchanges.
    for (const other of this.#active) if (other.dueMs < Date.now()) this.#active.delete(other);
    let ahead = [...this.#active];
    const own: Activity = { dueMs: Date.now() + firstMs, heardMs: 0 };
    this.#active.add(own);

    let timer = limitMs > 0 ? setTimeout(check, firstMs) : undefined;
    function check(): void {
      own.dueMs = ahead.reduce((latest, { heardMs }) => Math.max(latest, heardMs + firstMs), own.dueMs);
      if (own.dueMs <= Date.now()) controller.abort();
      else timer = setTimeout(check, own.dueMs - Date.now());
    }

    return {
      signal: controller.signal,
      heard() {
        ahead = [];
        own.heardMs = Date.now();
        own.dueMs = own.heardMs + limitMs;
      },
      end: () => {
        clearTimeout(timer);
        this.#active.delete(own);
      },
    };
  }
}
