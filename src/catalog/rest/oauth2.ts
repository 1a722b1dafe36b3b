import { SharedCall } from '../../storage/shared-call.js';
import { CatalogError } from '../../support/errors.js';
import type { Json } from '../../support/json.js';
import { isPlainObject } from '../../support/options.js';

/** Asks a token endpoint for a client-credentials grant. Empty fields are left out. */
export type PostForm = (
  url: string,
  fields: Readonly<Record<string, string | undefined>>,
  authorization?: string,
) => Promise<Json | undefined>;

interface Token {
  readonly header: string;
  readonly renewMs: number;
}

const MARGIN_MS = 60_000;

/** Gets a new token when a request finds the last one about to expire, or refused. No timer runs. */
export class OAuth2 {
  readonly #ask: () => Promise<Json | undefined>;
  #token: Token | undefined;
  readonly #asking = new SharedCall<Token>();

  constructor(ask: () => Promise<Json | undefined>, firstToken?: string) {
    this.#ask = ask;
    if (firstToken) this.#token = { header: `Bearer ${firstToken}`, renewMs: Number.POSITIVE_INFINITY };
  }

  async header(): Promise<string> {
    if (this.#token && Date.now() < this.#token.renewMs) return this.#token.header;
    return (await this.#asking.run(() => this.#renew())).header;
  }

  refused(header: string | undefined): boolean {
    if (this.#token?.header === header) this.#token = undefined;
    return true;
  }

  async #renew(): Promise<Token> {
    const askedMs = Date.now();
    const answer = await this.#ask();
    if (!isPlainObject(answer) || typeof answer.access_token !== 'string') {
      throw new CatalogError('The token endpoint answered without an access_token. Check oauth2-server-uri.');
    }
    const lifeMs = Number(answer.expires_in) * 1000 || Number.POSITIVE_INFINITY;
    this.#token = {
      header: `Bearer ${answer.access_token}`,
      renewMs: askedMs + Math.max(lifeMs / 2, lifeMs - MARGIN_MS),
    };
    return this.#token;
  }
}
