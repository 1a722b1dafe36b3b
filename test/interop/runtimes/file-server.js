import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { extname, join, sep } from 'node:path';

const TYPES = { '.js': 'text/javascript', '.html': 'text/html' };

/** Serves a folder, with ranges. With `cors`, any page may read it, but sees none of the headers that need exposing. */
export async function serveFolder(folder, { cors = false } = {}) {
  const server = createServer(async (request, response) => {
    if (cors) response.setHeader('access-control-allow-origin', '*');
    const path = join(folder, decodeURIComponent(request.url.split('?')[0]));
    const bytes = path.startsWith(join(folder, sep)) && (await readFile(path).catch(() => undefined));
    if (!bytes) return response.writeHead(404).end();
    response.setHeader('content-type', TYPES[extname(path)] ?? 'application/octet-stream');
    const [, first, last] = /^bytes=(\d+)-(\d*)$/.exec(request.headers.range ?? '') ?? [];
    if (!first) return response.end(bytes);
    const part = bytes.subarray(Number(first), last ? Number(last) + 1 : undefined);
    const range = `bytes ${first}-${Number(first) + part.length - 1}/${bytes.length}`;
    response.writeHead(206, { 'content-range': range, 'content-length': part.length }).end(part);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  async function stop() {
    server.close().closeAllConnections();
    await once(server, 'close');
  }
  return { url: `http://127.0.0.1:${server.address().port}`, stop };
}
