// A folder over HTTP on 127.0.0.1, with ranges, for any origin.
import { once } from 'node:events';
import { createReadStream, statSync } from 'node:fs';
import { createServer } from 'node:http';
import { extname, join } from 'node:path';
import { pipeline } from 'node:stream';

const TYPES = { '.html': 'text/html', '.js': 'text/javascript', '.wasm': 'application/wasm' };
const CORS = {
  'access-control-allow-origin': '*',
  'access-control-allow-headers': '*',
  'access-control-expose-headers': '*',
};

/** Gives `{ url, served, stop }`. `served` gains the path of a file each time that it is asked for. */
export async function serveFolder(folder) {
  const served = [];
  const server = createServer((request, response) => {
    if (request.method === 'OPTIONS') return response.writeHead(204, CORS).end();
    const path = join(folder, new URL(request.url, 'http://127.0.0.1').pathname);
    const file = statSync(path, { throwIfNoEntry: false });
    if (!file?.isFile()) return response.writeHead(404, CORS).end();
    served.push(path);
    const range = rangeOf(request.headers.range, file.size);
    const { start, end } = range ?? { start: 0, end: file.size - 1 };
    response.writeHead(range ? 206 : 200, {
      ...CORS,
      'cache-control': 'no-store',
      'content-type': TYPES[extname(path)] ?? 'application/octet-stream',
      'content-length': end - start + 1,
      ...(range && { 'content-range': `bytes ${start}-${end}/${file.size}` }),
    });
    if (request.method === 'HEAD') return response.end();
    pipeline(createReadStream(path, { start, end, highWaterMark: 2 ** 20 }), response, () => {});
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  function stop() {
    server.close();
    server.closeAllConnections();
  }
  return { url: `http://127.0.0.1:${server.address().port}`, served, stop };
}

function rangeOf(header, size) {
  const [, first, last] = /^bytes=(\d*)-(\d*)$/.exec(header) ?? [];
  if (!first && !last) return undefined;
  if (!first) return { start: Math.max(0, size - Number(last)), end: size - 1 };
  return { start: Number(first), end: Math.min(Number(last || size), size - 1) };
}
