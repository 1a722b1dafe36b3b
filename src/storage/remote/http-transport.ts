import { Agent, type ClientRequest, type IncomingMessage, request as requestHttp } from 'node:http';
import { request as requestHttps, Agent as TlsAgent } from 'node:https';
import type { SecureContextOptions } from 'node:tls';
import { allocate, concatBytes } from '../../support/bytes.js';
import { ValidationError } from '../../support/errors.js';
import { importOptional } from '../../support/optional-package.js';
import type { Properties } from '../file-io.js';
import { numberProperty } from '../store-properties.js';
import { RequestFailure } from './request-failure.js';

export interface HttpRequest {
  readonly method: string;
  /** Already escaped. Its path is sent as it is, dot segments included. */
  readonly url: string;
  readonly headers?: Readonly<Record<string, string>>;
  readonly body?: Uint8Array | string;
}

export interface HttpResponse {
  readonly status: number;
  readonly headers: Readonly<Record<string, string>>;
  readonly body: Uint8Array;
}

// Node unreferences pooled sockets, so they never keep the process alive.
const POOL = { keepAlive: true, maxSockets: 64, timeout: 15_000 };

/**
 * Carries the requests of every remote store, the SDKs' included, so that all have the same time-outs and the same
 * check that a body is whole. It follows no redirect, so credentials reach only the host that was asked for.
 */
export class HttpTransport {
  readonly #connectMs: number;
  readonly #silenceMs: number;
  readonly #plain: Agent;
  readonly #secure: Agent;
  readonly #tls: SecureContextOptions;

  /** `family` is the first part of the store's property keys. */
  static async open(properties: Properties, family: string, tls: SecureContextOptions = {}): Promise<HttpTransport> {
    const key = `${family}.proxy-uri`;
    if (!properties[key]) return new HttpTransport(properties, family, new Agent(POOL), new TlsAgent(POOL), tls);
    if (!URL.canParse(properties[key])) throw new ValidationError(`The property ${key} must be a URL.`);
    const { HttpsProxyAgent } = await importOptional('https-proxy-agent', key, () => import('https-proxy-agent'));
    const tunnel = new HttpsProxyAgent(properties[key], POOL);
    return new HttpTransport(properties, family, tunnel, tunnel, tls);
  }

  private constructor(properties: Properties, family: string, plain: Agent, secure: Agent, tls: SecureContextOptions) {
    this.#connectMs = numberProperty(properties, `${family}.connect-timeout`, 10) * 1000;
    this.#silenceMs = numberProperty(properties, `${family}.request-timeout`, 60) * 1000;
    this.#plain = plain;
    this.#secure = secure;
    this.#tls = tls;
  }

  /** One attempt. Any status is an answer; a broken connection is a `RequestFailure`. */
  send({ method, url, headers, body }: HttpRequest): Promise<HttpResponse> {
    const { origin, path } = splitUrl(url);
    const [request, agent] = origin.startsWith('https:') ? [requestHttps, this.#secure] : [requestHttp, this.#plain];
    return new Promise((resolve, reject) => {
      const outgoing = request(origin, { ...this.#tls, method, path, headers, agent, timeout: this.#connectMs });
      const fail = (reason: string) => {
        reject(new RequestFailure(`${reason} (${origin})`));
        outgoing.destroy();
      };
      // Takes over from the first time-out once the socket is connected.
      outgoing.setTimeout(this.#silenceMs, () => fail('the request timed out'));
      outgoing.on('error', (error: NodeJS.ErrnoException) => fail(`the connection failed with ${error.code}`));
      outgoing.on('response', (incoming) =>
        receive(outgoing, incoming).then(resolve, () => fail('the answer was cut short')),
      );
      outgoing.end(body);
    });
  }

  close(): void {
    this.#plain.destroy();
    this.#secure.destroy();
  }
}

export function splitUrl(url: string): { origin: string; path: string } {
  const end = url.search(/(?<![:/])[/?]|$/);
  const path = url.slice(end);
  return { origin: new URL(url.slice(0, end)).origin, path: path.startsWith('/') ? path : `/${path}` };
}

async function receive(outgoing: ClientRequest, incoming: IncomingMessage): Promise<HttpResponse> {
  const headers = Object.fromEntries(Object.entries(incoming.headers).map(([name, value]) => [name, String(value)]));
  const status = incoming.statusCode as number;
  const length = outgoing.method === 'HEAD' || status === 204 ? 0 : Number(headers['content-length']);
  // Node's parser makes the loops throw if the connection ends before the body does.
  if (Number.isNaN(length)) return { status, headers, body: concatBytes(await incoming.toArray()) };
  const body = allocate(length);
  let filled = 0;
  for await (const chunk of incoming) {
    body.set(chunk, filled);
    filled += chunk.length;
  }
  if (filled !== length) throw new RangeError('short body');
  return { status, headers, body };
}
