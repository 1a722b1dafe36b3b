import { once } from 'node:events';
import { createServer, request as httpRequest } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

/**
 * A loopback HTTP proxy in front of `target`. It keeps the Host header, so signatures stay valid. With no
 * target, it is a server that gives only the injected answers.
 *
 * `requests` records `{ method, url, headers, body }`. `inject(fault)` applies to the next `times` requests (one by
 * default) for which `when(request)` holds (any by default), and returns the fault, whose `hits` counts its uses:
 *
 * - `{ status, headers, body }` answers without forwarding; with `forward: true`, after forwarding
 * - `{ drop: true }` closes the connection without forwarding
 * - `{ loseAnswer: true }` forwards, then closes the connection
 * - `{ shortBody: true }` closes the connection half-way through the answer's body
 * - `{ hang: true }` never answers
 * - `{ through: (request, forward) => answer }` decides when and whether to forward
 * - `{ delayMs }` waits first; it combines with the others
 */
export async function startFaultProxy(target) {
  const requests = [];
  const faults = [];

  async function forward({ method, url, headers, body }) {
    const { hostname, port } = new URL(target);
    const outgoing = httpRequest({ host: hostname, port, method, path: url, headers, agent: false }).end(body);
    // A server that answers early may reset the rest of the upload.
    outgoing.on('error', () => {});
    const [answer] = await once(outgoing, 'response');
    const { connection, 'keep-alive': _keepAlive, 'transfer-encoding': _encoding, ...kept } = answer.headers;
    return { status: answer.statusCode, headers: kept, body: await buffer(answer) };
  }

  async function handle(incoming, response) {
    const request = {
      method: incoming.method,
      url: incoming.url,
      headers: incoming.headers,
      body: await buffer(incoming),
    };
    requests.push(request);
    const fault = faults.find(({ hits, times, when }) => hits < times && when(request)) ?? { hits: 0 };
    fault.hits++;
    if (fault.delayMs) await sleep(fault.delayMs);
    if (fault.hang) return;
    if (fault.drop) return response.destroy();
    const answer =
      fault.status && !fault.forward ? undefined : await (fault.through?.(request, forward) ?? forward(request));
    if (fault.loseAnswer) return response.destroy();
    if (fault.status) return response.writeHead(fault.status, fault.headers).end(fault.body);
    if (!fault.shortBody) return response.writeHead(answer.status, answer.headers).end(answer.body);
    response.writeHead(answer.status, { ...answer.headers, 'content-length': answer.body.length });
    response.write(answer.body.subarray(0, answer.body.length >> 1), () => response.destroy());
  }

  const server = createServer((incoming, response) => handle(incoming, response).catch(() => response.destroy()));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    requests,
    inject(fault) {
      faults.push({ times: 1, when: () => true, ...fault, hits: 0 });
      return faults.at(-1);
    },
    /** Forgets the faults and the recorded requests. */
    reset() {
      faults.length = 0;
      requests.length = 0;
    },
    async stop() {
      server.close();
      server.closeAllConnections();
      await once(server, 'close');
    },
  };
}
