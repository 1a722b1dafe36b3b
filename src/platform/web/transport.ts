// HTTP over `fetch`, for Workers and browsers. It holds no socket, stream or promise from one request to the next.

import {
  type HttpHeaders,
  type HttpRequest,
  type HttpResponse,
  type OpenTransport,
  proxyKeyOf,
  splitUrl,
  timeoutsOf,
} from '../../storage/remote/http.js';
import { RequestFailure } from '../../storage/remote/request-failure.js';
import { concatBytes, NO_BYTES } from '../../support/bytes.js';
import { messageOf, UnsupportedFeatureError, ValidationError } from '../../support/errors.js';
import { SilenceWatch } from './silence-watch.js';

/** The runtime sets these itself. A page may not, or would need the server's leave. */
const RUNTIME_HEADERS = new Set(['host', 'content-length', 'connection', 'expect', 'transfer-encoding', 'user-agent']);
/** What the stores and catalogs read, besides the headers that a page always sees. */
const READ_HEADERS = 'etag, content-range, retry-after, x-amz-bucket-region, x-ms-error-code';
const MIB = 2 ** 20;

export const openTransport: OpenTransport = async (properties, family, tls = {}) => {
  const proxyKey = proxyKeyOf(properties, family);
  if (proxyKey) throw new UnsupportedFeatureError(`${proxyKey} needs Node: this runtime cannot choose a proxy.`);
  if (Object.values(tls).some((key) => properties[key])) {
    throw new UnsupportedFeatureError('The ssl.* properties need Node: this runtime cannot choose certificates.');
  }
  const watch = new SilenceWatch(timeoutsOf(properties, family).silenceMs);
  return { send: (request) => send(request, watch), close() {} };
};

async function send(request: HttpRequest, watch: SilenceWatch): Promise<HttpResponse> {
  const { method, url, body, isPublic } = request;
  const { origin, path } = splitUrl(url);
  if (/\/(\.|%2e){1,2}(\/|$)/i.test(path.split('?')[0])) {
    throw new ValidationError(
      `A path at ${origin} has a "." or ".." segment, which fetch would resolve to another file. Use Node for it.`,
    );
  }
  const headers = Object.fromEntries(
    Object.entries(request.headers ?? {}).filter(([name]) => !RUNTIME_HEADERS.has(name)),
  );
  // An upload shows no progress, so each of its megabytes gets the time that silence does.
  const exchange = watch.begin(1 + (body?.length ?? 0) / MIB);
  // A cache would serve an old table, or change a signed request.
  const init = {
    method,
    headers,
    body: body as BodyInit | undefined,
    signal: exchange.signal,
    cache: 'no-store',
  } as const;
  let response: Response | undefined;
  try {
    response = await fetch(url, { ...init, redirect: 'manual' });
    if (response.type === 'opaqueredirect' && isPublic) response = await fetch(url, init);
    // A browser hides a redirect's status and target.
    if (response.type === 'opaqueredirect') return { status: 302, headers: {}, body: NO_BYTES };
    exchange.heard();
    // Every body is read to its end, which frees one of the six connections that a Worker has.
    const bytes = await readBody(response, exchange.heard);
    return { status: response.status, headers: Object.fromEntries(response.headers), body: bytes };
  } catch (error) {
    if (exchange.signal.aborted) throw new RequestFailure(`the request timed out (${origin})`);
    if (response) throw new RequestFailure(`the answer was cut short (${origin})`);
    throw new RequestFailure(unreachable(origin, method, headers, error));
  } finally {
    exchange.end();
  }
}

async function readBody({ body }: Response, heard: () => void): Promise<Uint8Array> {
  if (!body) return NO_BYTES;
  const reader = body.getReader();
  const chunks: Uint8Array[] = [];
  for (let next = await reader.read(); !next.done; next = await reader.read()) {
    heard();
    chunks.push(next.value);
  }
  return concatBytes(chunks);
}

/** A browser tells a page neither why a fetch failed nor whether it was sent. */
function unreachable(origin: string, method: string, headers: HttpHeaders, error: unknown): string {
  const names = Object.keys(headers).sort().join(', ');
  return (
    `no answer from ${origin} (${messageOf(error).slice(0, 40)}). In a browser the likely cause is CORS: ` +
    `the server must allow this page's origin, the method ${method}${names && ` and the headers ${names}`}, ` +
    `and an object store should expose ${READ_HEADERS}`
  );
}
