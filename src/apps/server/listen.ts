import { once } from 'node:events';
import { createServer } from 'node:http';
import { type AddressInfo, isIP } from 'node:net';
import { hostname } from 'node:os';
import { getRequestListener } from '@hono/node-server';
import type { Catalog } from '../../api/catalog.js';
import { CatalogError, messageOf, ValidationError } from '../../support/errors.js';
import { handlerOf } from './app.js';
import { isLoopback } from './guards.js';
import { errorResponse } from './http-errors.js';
import { type HandlerOptions, needsToken, toSettings } from './options.js';
import { ServedCatalog } from './served-catalog.js';
import { newToken } from './tokens.js';

export interface ServeOptions extends HandlerOptions {
  /** The default is 127.0.0.1. */
  readonly host?: string;
  /** The default is 8181, and 0 takes any free port. */
  readonly port?: number;
  /** Makes no token, so that every user of this machine may read and write. Only on a loopback address. */
  readonly noToken?: boolean;
}

export interface RunningServer {
  readonly url: string;
  /** The token that the server made, or else the first that it was given. `undefined` only with `noToken`. */
  readonly token: string | undefined;
  /** The explorer's address. If the server made its token, this signs a browser in, to read until the server closes. */
  readonly link: string;
  /** Stops listening, and resolves once the requests under way are answered. The catalog stays open. */
  close(): Promise<void>;
}

const GRACE_MS = 10_000;

/**
 * Serves a catalog on a port of its own. Given no token, it makes one.
 *
 * @example
 * const server = await serve(catalog, { port: 0 });
 * await fetch(`${server.url}/v1/namespaces`, { headers: { authorization: `Bearer ${server.token}` } });
 * await server.close();
 */
export async function serve(catalog: Catalog, options: ServeOptions = {}): Promise<RunningServer> {
  return listen(catalog, options, async () => newToken());
}

/** `makeToken` is called only if the server needs a token and was given none. */
export async function listen(
  catalog: Catalog,
  options: ServeOptions,
  makeToken: () => Promise<string>,
): Promise<RunningServer> {
  const given = toSettings('serve', options, ['host', 'port', 'noToken']);
  const { host = '127.0.0.1', port = 8181, noToken = false } = options;
  if (typeof host !== 'string' || host === '') throw new ValidationError('The host must be a name or an address.');
  if (!Number.isInteger(port) || port < 0 || port > 65_535) {
    throw new ValidationError('The port must be a whole number from 0 to 65535.');
  }
  if (typeof noToken !== 'boolean') throw new ValidationError('noToken must be true or false.');
  if (noToken && needsToken(given)) {
    throw new ValidationError(
      'The server is given a token, and also --no-token (in code, noToken). Leave one of them out.',
    );
  }
  if (noToken && !isLoopback(host)) {
    throw new ValidationError(
      `Other machines can reach ${host}, so serving on it needs a token. Leave out --no-token (in code, noToken), or serve on 127.0.0.1.`,
    );
  }
  const served = new ServedCatalog(catalog);
  // A link ends up in logs and in the browser's history, so it has a token of its own, which only reads and is never kept.
  const linkToken = noToken || needsToken(given) ? undefined : newToken();
  const ownNames = isLoopback(host) ? [] : [host, hostname()].filter((name) => !isIP(name));
  const settings = {
    ...given,
    ...(linkToken && { tokens: [await makeToken()], readOnlyTokens: [linkToken] }),
    allowedHosts: [...given.allowedHosts, ...ownNames.map((name) => name.toLowerCase())],
  };
  const handler = handlerOf(served, settings, linkToken ? 'link' : 'password');

  const answering = new Set<Promise<Response>>();
  let closed: Promise<void> | undefined;
  async function answer(request: Request): Promise<Response> {
    const pending = handler(request);
    answering.add(pending);
    const response = await pending.finally(() => answering.delete(pending));
    // A refused body may be left unread, which spoils the connection for the next request.
    if (closed || (request.method === 'POST' && [401, 403, 413].includes(response.status))) {
      response.headers.set('connection', 'close');
    }
    return response;
  }
  const errorHandler = () => errorResponse(new ValidationError("The request's address or Host header is malformed."));
  // Longer than clients keep an idle connection: a commit sent on one that is closing has an unknown outcome.
  const server = createServer(
    { keepAliveTimeout: 200_000 },
    getRequestListener(answer, { overrideGlobalObjects: false, errorHandler }),
  );
  await once(server.listen(port, host), 'listening').catch((cause) => {
    const reason = cause.code === 'EADDRINUSE' ? 'the port is in use' : messageOf(cause);
    throw new CatalogError(`Cannot listen on ${host}:${port}: ${reason}. Choose another host or port.`, { cause });
  });

  async function close(): Promise<void> {
    const sweep = setInterval(() => server.closeIdleConnections(), 50);
    const deadline = setTimeout(() => server.closeAllConnections(), GRACE_MS);
    await once(server.close(), 'close');
    clearInterval(sweep);
    clearTimeout(deadline);
    // A commit goes on when its client has left.
    await Promise.allSettled(answering);
  }
  const url = `http://${isIP(host) === 6 ? `[${host}]` : host}:${(server.address() as AddressInfo).port}`;
  return {
    url,
    token: settings.tokens.at(0) ?? settings.readOnlyTokens.at(0),
    link: linkToken ? `${url}/#token=${linkToken}` : `${url}/`,
    close: () => {
      closed ??= close();
      return closed;
    },
  };
}
