// HTTP over Node's own client, which has what `fetch` lacks: proxies, certificates, and paths that stay as they are.
import { readFile } from 'node:fs/promises';
import { Agent, type ClientRequest, type IncomingMessage, request as requestHttp } from 'node:http';
import { request as requestHttps, Agent as TlsAgent } from 'node:https';
import type { Socket } from 'node:net';
import { type SecureContextOptions, TLSSocket } from 'node:tls';
import type { Properties } from '../../storage/file-io.js';
import {
  type HttpRequest,
  type HttpResponse,
  type OpenTransport,
  proxyKeyOf,
  splitUrl,
  type TlsOptions,
  timeoutsOf,
} from '../../storage/remote/http.js';
import { RequestFailure } from '../../storage/remote/request-failure.js';
import { allocate, concatBytes } from '../../support/bytes.js';
import { ValidationError } from '../../support/errors.js';
import { importOptional } from './packages.js';

// Node unreferences pooled sockets, so they never keep the process alive.
const POOL = { keepAlive: true, maxSockets: 64, timeout: 15_000 };

export const openTransport: OpenTransport = async (properties, family, tls = {}) => {
  const { connectMs, silenceMs } = timeoutsOf(properties, family);
  const tunnel = await tunnelOf(properties, family);
  const plain = tunnel ?? new Agent(POOL);
  const secure = tunnel ?? new TlsAgent(POOL);
  const context = await secureContextOf(properties, tls);

  function send({ method, url, headers, body }: HttpRequest): Promise<HttpResponse> {
    const { origin, path } = splitUrl(url);
    const isSecure = origin.startsWith('https:');
    const options = { ...context, method, path, headers, agent: isSecure ? secure : plain, timeout: connectMs };
    return new Promise((resolve, reject) => {
      const outgoing = (isSecure ? requestHttps : requestHttp)(origin, options);
      let mayHaveBeenSent = false;
      const fail = (reason: string) => {
        reject(new RequestFailure(`${reason} (${origin})`, { mayHaveBeenSent }));
        outgoing.destroy();
      };
      outgoing.on('socket', (socket) =>
        whenOpen(socket, () => {
          mayHaveBeenSent = true;
        }),
      );
      // Takes over from the first time-out once the socket is connected.
      outgoing.setTimeout(silenceMs, () => fail('the request timed out'));
      outgoing.on('error', (error: NodeJS.ErrnoException) => fail(`the connection failed with ${error.code}`));
      outgoing.on('response', (incoming) =>
        receive(outgoing, incoming).then(resolve, () => fail('the answer was cut short')),
      );
      outgoing.end(body);
    });
  }

  return {
    send,
    close() {
      plain.destroy();
      secure.destroy();
    },
  };
};

async function tunnelOf(properties: Properties, family: string): Promise<Agent | undefined> {
  const key = proxyKeyOf(properties, family);
  if (!key) return undefined;
  if (!URL.canParse(properties[key])) throw new ValidationError(`The property ${key} must be a URL.`);
  const { HttpsProxyAgent } = await importOptional<typeof import('https-proxy-agent')>('https-proxy-agent', key);
  return new HttpsProxyAgent(properties[key], POOL);
}

/** As in PyIceberg, a client's certificate file may hold its key too. */
async function secureContextOf(properties: Properties, keys: TlsOptions): Promise<SecureContextOptions> {
  const read = async (key: string | undefined) => {
    if (!key || !properties[key]) return undefined;
    return readFile(properties[key]).catch(({ code }) => {
      throw new ValidationError(`The file that ${key} names cannot be read: ${code}.`);
    });
  };
  const cert = await read(keys.cert);
  return { ca: await read(keys.ca), cert, key: (await read(keys.key)) ?? cert };
}

/** No byte of a request leaves before its socket is connected and, under TLS, the server is verified. */
function whenOpen(socket: Socket, then: () => void): void {
  const isTls = socket instanceof TLSSocket;
  if (isTls ? socket.getPeerFinished() : !socket.connecting) then();
  else socket.once(isTls ? 'secureConnect' : 'connect', then);
}

async function receive(outgoing: ClientRequest, incoming: IncomingMessage): Promise<HttpResponse> {
  const headers = Object.fromEntries(Object.entries(incoming.headers).map(([name, value]) => [name, String(value)]));
  const status = incoming.statusCode as number;
  const isEmpty = outgoing.method === 'HEAD' || status === 204 || status === 304;
  const length = isEmpty ? 0 : Number(headers['content-length']);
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
