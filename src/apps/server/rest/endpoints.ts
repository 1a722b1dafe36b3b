import type { Context } from 'hono';
import type { ServedCatalog } from '../served-catalog.js';

/** By method and path, as the spec writes them after the prefix. An object is sent as JSON, and nothing as a 204. */
export type Endpoints = Readonly<
  Record<string, (served: ServedCatalog, context: Context) => Promise<Response | object | undefined>>
>;

/** For JSON that is text already, as it holds 64-bit ids. */
export function jsonText(text: string | Uint8Array, headers: Record<string, string> = {}): Response {
  return new Response(text as string | Uint8Array<ArrayBuffer>, {
    headers: { 'content-type': 'application/json', ...headers },
  });
}
