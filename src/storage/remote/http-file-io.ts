import { openTransport } from '#platform/transport';
import { StorageError, UnsupportedFeatureError, ValidationError } from '../../support/errors.js';
import type { FileIO, Properties } from '../file-io.js';
import { rangeHeaders } from './bucket-client.js';
import { readExactly } from './exact-range.js';
import type { HttpHeaders, HttpResponse } from './http.js';
import { checkStatus } from './request-failure.js';
import { Retries, storageError } from './retries.js';

const MAX_REDIRECTS = 5;

/** Files on a web server: read-only, and with no credentials. */
export async function openHttpStore(properties: Properties): Promise<FileIO> {
  const transport = await openTransport(properties, 'http');
  const retries = new Retries(properties, 'http');

  async function get(location: string, headers?: HttpHeaders, method = 'GET'): Promise<HttpResponse> {
    let url = urlOf(location);
    for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
      const response = await transport.send({ method, url, headers, isPublic: true });
      if (response.status < 300 || response.status >= 400 || !response.headers.location) return response;
      const next = new URL(response.headers.location, url);
      if (next.protocol !== 'https:' && !(next.protocol === 'http:' && /^http:/i.test(url))) {
        throw new StorageError(`Cannot read ${nameOf(location)}: it redirects to an insecure address.`);
      }
      url = next.origin + next.pathname + next.search;
    }
    throw new StorageError(`Cannot read ${nameOf(location)}: it redirects more than ${MAX_REDIRECTS} times.`);
  }

  function run<T>(location: string, attempt: () => Promise<T>): Promise<T> {
    return retries.run(attempt).catch((error) => {
      throw storageError(error, 'read', nameOf(location), properties);
    });
  }

  async function refuse(location: string): Promise<never> {
    throw new StorageError(`Cannot change ${nameOf(location)}: HTTP locations are read-only.`);
  }

  return {
    read: (location, range) =>
      run(location, () =>
        readExactly(nameOf(location), range, async (asked) => checkStatus(await get(location, rangeHeaders(asked)))),
      ),
    // Not first by HEAD: a signed URL is signed for one method, and some servers leave the length out.
    size: (location) =>
      run(location, async () => {
        const response = await get(location, { range: 'bytes=0-0' });
        if (response.status === 416) return 0;
        if (checkStatus(response).status !== 206) return response.body.length;
        const total = /\/(\d+)$/.exec(response.headers['content-range'] ?? '');
        if (total) return Number(total[1]);
        // A browser may hide Content-Range, but never Content-Length. The range keeps the answer uncompressed.
        const { status, headers } = await get(location, { range: 'bytes=0-' }, 'HEAD');
        if (status < 300 && Number(headers['content-length']) > 0) return Number(headers['content-length']);
        return checkStatus(await get(location)).body.length;
      }),
    list(folder) {
      throw new UnsupportedFeatureError(`Cannot list ${nameOf(folder)} over HTTP. Name the metadata file itself.`);
    },
    write: refuse,
    create: refuse,
    delete: ([location]) => refuse(location),
    close: () => transport.close(),
  };
}

/** The path is a file's literal name, so it is escaped whole. A query is sent as it is. */
function urlOf(location: string): string {
  const [, origin, path, query] = /^(https?:\/\/[^/?#@\\]+)(\/[^?]*)?(\?.*)?$/is.exec(location) ?? [];
  if (!origin) throw new ValidationError(`${nameOf(location)} must be an HTTP URL with no user name or password.`);
  return origin + encodeURI(path ?? '/').replaceAll('#', '%23') + (query ?? '');
}

/** Without the parts of a URL that may be secret. */
function nameOf(location: string): string {
  return location.replace(/\/\/[^/]*@/, '//').replace(/\?.*/s, '');
}
