// The seam under every HTTP request: a plain request in, a plain response out.
import type { Properties } from '../file-io.js';
import { numberProperty } from '../store-properties.js';

export type HttpHeaders = Readonly<Record<string, string>>;

export interface HttpRequest {
  readonly method: string;
  /** Already escaped. Its path is sent as it is, dot segments included, or not at all. */
  readonly url: string;
  /** Named in lower case. */
  readonly headers?: HttpHeaders;
  readonly body?: Uint8Array | string;
  /** It carries no credentials, so a runtime that hides redirects may follow them itself. */
  readonly isPublic?: boolean;
}

export interface HttpResponse {
  readonly status: number;
  /** Named in lower case. A browser shows only those that the server exposes. */
  readonly headers: HttpHeaders;
  readonly body: Uint8Array;
}

/**
 * One attempt. Any status is an answer; the lack of a whole answer is a `RequestFailure`.
 * No redirect is followed, so credentials reach only the host that was asked for.
 */
export type Send = (request: HttpRequest) => Promise<HttpResponse>;

export interface Transport {
  readonly send: Send;
  /** Releases sockets, if there are any. */
  close(): void;
}

/** The properties that name PEM files. */
export interface TlsOptions {
  readonly ca?: string;
  readonly cert?: string;
  readonly key?: string;
}

/** `family` is the first part of the property keys that apply: `s3`, `rest`. */
export type OpenTransport = (properties: Properties, family: string, tls?: TlsOptions) => Promise<Transport>;

export function timeoutsOf(properties: Properties, family: string): { connectMs: number; silenceMs: number } {
  return {
    connectMs: numberProperty(properties, `${family}.connect-timeout`, 10) * 1000,
    silenceMs: numberProperty(properties, `${family}.request-timeout`, 60) * 1000,
  };
}

/** The property that names the family's proxy, if one does. Java has one key for all of AWS. */
export function proxyKeyOf(properties: Properties, family: string): string | undefined {
  const javaKeys = family === 's3' || family === 'glue' ? ['http-client.proxy-endpoint'] : [];
  return [`${family}.proxy-uri`, ...javaKeys].find((key) => properties[key]);
}

export function splitUrl(url: string): { origin: string; path: string } {
  const end = url.search(/(?<![:/])[/?]|$/);
  const path = url.slice(end);
  return { origin: new URL(url.slice(0, end)).origin, path: path.startsWith('/') ? path : `/${path}` };
}

/** Escapes all but RFC 3986's unreserved characters, as signatures demand. */
export function escapeUri(text: string): string {
  return encodeURIComponent(text).replace(/[!'()*]/g, (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`);
}

export function escapePath(path: string): string {
  return path.split('/').map(escapeUri).join('/');
}

/** With its question mark, or empty. */
export function queryString(query: Readonly<Record<string, string | undefined>>): string {
  const pairs = Object.entries(presentOnly(query)).map(([name, value]) => `${escapeUri(name)}=${escapeUri(value)}`);
  return pairs.length > 0 ? `?${pairs.join('&')}` : '';
}

export function presentOnly(values: Readonly<Record<string, string | undefined>>): Record<string, string> {
  return Object.fromEntries(
    Object.entries(values).filter((entry): entry is [string, string] => entry[1] !== undefined),
  );
}
