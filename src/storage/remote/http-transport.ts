// The transport of this runtime. Every store and catalog opens it here, so all have the same time-outs and checks.
import type { Transport } from './http.js';
import { openTransport } from './node-transport.js';

export { type HttpRequest, type HttpResponse, splitUrl } from './http.js';

export type HttpTransport = Transport;
export const HttpTransport = { open: openTransport };
