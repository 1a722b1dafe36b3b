// A REST catalog after its /v1/config: its properties, its prefix and the endpoints that it has.
import { WireObject } from '../../spec/wire.js';
import type { Properties } from '../../storage/file-io.js';
import { splitUrl } from '../../storage/remote/http.js';
import { booleanProperty, endpointProperty } from '../../storage/store-properties.js';
import {
  CatalogError,
  CommitStateUnknownError,
  UnsupportedFeatureError,
  ValidationError,
} from '../../support/errors.js';
import type { Json } from '../../support/json.js';
import type { Namespace } from '../identifiers.js';
import { type RestAnswer, RestHttp, type RestRequest } from './rest-http.js';
import { encodeName, encodeNamespace, NAMESPACE_SEPARATOR } from './wire-names.js';

export const NAMESPACE = 'namespaces/{namespace}';
export const TABLE = `${NAMESPACE}/tables/{table}`;
export const VIEW = `${NAMESPACE}/views/{view}`;

export interface Call extends Omit<RestRequest, 'method' | 'url'> {
  /** What fills the route's placeholders. */
  readonly at?: { readonly namespace: Namespace; readonly name?: string; readonly planId?: string };
  readonly query?: Readonly<Record<string, string | undefined>>;
}

interface Evidence {
  readonly isReported?: (answer: RestAnswer) => boolean;
  readonly isDone: () => Promise<boolean>;
}

export class RestSession {
  readonly http: RestHttp;
  /** The server's defaults, the user's own properties, and the server's overrides. */
  readonly properties: Properties;
  readonly uri: string;
  readonly separator: string;
  readonly #endpoints: readonly string[];

  static async open(given: Properties): Promise<RestSession> {
    const uri = endpointProperty(given, 'uri');
    if (!uri) throw new ValidationError('A REST catalog needs a uri, such as https://example.com/iceberg.');
    const http = await RestHttp.open(uri, given);
    const what = "read the catalog's configuration";
    const url = `${uri}/v1/config${queryOf({ warehouse: given.warehouse })}`;
    const answer = await http.send({ what, method: 'GET', url });
    return readAnswer(what, answer, (wire) => new RestSession(http, uri, given, wire));
  }

  private constructor(http: RestHttp, uri: string, given: Properties, config: WireObject) {
    const [defaults, overrides] = ['defaults', 'overrides'].map((key) => config.optional(key, 'stringMap'));
    this.http = http;
    this.properties = { ...defaults, ...given, ...overrides };
    // The user's credentials are for the host that the user named, so a server can move only the path.
    const moved = endpointProperty(this.properties, 'uri') ?? uri;
    this.uri = splitUrl(moved).origin === splitUrl(uri).origin ? moved : uri;
    this.separator = unescaped(this.properties['namespace-separator'] || NAMESPACE_SEPARATOR);
    this.#endpoints = config.optional('endpoints', 'strings') ?? [];
    http.useHeaders(this.properties);
  }

  /** A route is a method and a path below the prefix: `GET namespaces/{namespace}`. */
  supports(route: string): boolean {
    if (this.#endpoints.length > 0) return this.#endpoints.includes(route.replace(' ', ' /v1/{prefix}/'));
    // The spec's default set.
    if (/^HEAD|\/(credentials|sign|register-view)$/.test(route)) return false;
    return !route.includes('views') || booleanProperty(this.properties, 'view-endpoints-supported') === true;
  }

  urlOf(path: string, at: Call['at']): string {
    // A prefix may have several parts, and may come escaped or not, as the ARN of a table bucket does.
    const prefix = (this.properties.prefix ?? '').split('/').filter(Boolean);
    const parts = path.split('/').map((part) => {
      if (!at || !part.startsWith('{')) return part;
      if (part === '{plan-id}') return encodeName(at.planId as string);
      return part === '{namespace}' ? encodeNamespace(at.namespace, this.separator) : encodeName(at.name as string);
    });
    return [this.uri, 'v1', ...prefix.map((part) => part.replace(/[^\w.~:%=@-]/gu, encodeName)), ...parts].join('/');
  }

  async send(route: string, { at, query = {}, ...request }: Call): Promise<RestAnswer> {
    if (!this.supports(route)) {
      throw new UnsupportedFeatureError(`Cannot ${request.what}: the catalog does not offer "${route}".`);
    }
    const [method, path] = route.split(' ');
    return this.http.send({ ...request, method, url: this.urlOf(path, at) + queryOf(query) });
  }

  async call<T>(route: string, call: Call, read: (wire: WireObject) => T): Promise<T> {
    return readAnswer(call.what, await this.send(route, call), read, !(call.isRepeatable ?? route.startsWith('GET')));
  }

  /**
   * A change that is answered with no state. Unless the answer is the spec's (by default a 204), it counts only once
   * `isDone` has seen it in the catalog.
   */
  async change(route: string, call: Call, { isReported = isNoContent, isDone }: Evidence): Promise<void> {
    const answer = await this.send(route, { ...call, acceptsText: true });
    if (isReported(answer)) return;
    const answered = `The catalog answered the request to ${call.what} with HTTP ${answer.status}`;
    const isSeen = await isDone().catch((cause) => {
      throw new CommitStateUnknownError(`${answered}, which could not be checked. Look before you repeat it.`, {
        cause,
      });
    });
    if (!isSeen)
      throw new CommitStateUnknownError(`${answered}, but does not show the change. Look before you repeat it.`);
  }

  /** The items under `key`, from every page. */
  async list<T>(route: string, call: Call, key: string, read: (item: Json) => T): Promise<T[]> {
    const pageSize = this.properties['rest-page-size'];
    const [pages, seen] = [[] as T[][], new Set<string | undefined>()];
    let pageToken = pageSize ? '' : undefined;
    do {
      if (seen.has(pageToken)) throw new CatalogError(`Cannot ${call.what}: the catalog repeats a page.`);
      seen.add(pageToken);
      pageToken = await this.call(route, { ...call, query: { ...call.query, pageToken, pageSize } }, (wire) => {
        pages.push((wire.optional(key, 'array') ?? []).map(read));
        return wire.optional('next-page-token', 'string') ?? wire.optional('nextPageToken', 'string');
      });
    } while (pageToken);
    return pages.flat();
  }
}

/** A write that was answered with nonsense may well have happened, so nothing must be tidied away after it. */
export function readAnswer<T>(what: string, { json }: RestAnswer, read: (wire: WireObject) => T, isWrite = false): T {
  try {
    return read(new WireObject(json, 'the answer'));
  } catch (cause) {
    if (!isWrite && !(cause instanceof ValidationError)) throw cause;
    const Failure = isWrite ? CommitStateUnknownError : CatalogError;
    const reason = (cause as Error).message.replace(/\.$/, '');
    throw new Failure(`The catalog's answer to the request to ${what} cannot be read: ${reason}.`, { cause });
  }
}

function isNoContent({ status }: RestAnswer): boolean {
  return status === 204;
}

function queryOf(query: Readonly<Record<string, string | undefined>>): string {
  const pairs = Object.entries(query).flatMap(([key, value]) =>
    value === undefined ? [] : [`${key}=${encodeName(value)}`],
  );
  return pairs.length > 0 ? `?${pairs.join('&')}` : '';
}

function unescaped(text: string): string {
  return text.replace(/%([\da-f]{2})/gi, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)));
}
