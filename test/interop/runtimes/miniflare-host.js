// The process that `startWorker` starts in a bundle's folder, as Miniflare needs a newer Node than the tests do.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';

const { Miniflare, convertV4MiniflareOptions } = createRequire(import.meta.url)(process.argv[2]);

const compatibilityDate = '2026-04-01';
const wasmFiles = readdirSync('.').filter((name) => name.endsWith('.wasm'));
const LOOPBACK_ONLY = `export default {
  fetch: (request) =>
    new URL(request.url).hostname === '127.0.0.1'
      ? fetch(request, { redirect: 'manual' })
      : new Response('Tests reach only 127.0.0.1', { status: 403 }),
};`;

const miniflare = new Miniflare(
  convertV4MiniflareOptions({
    cf: false,
    telemetry: { enabled: false },
    host: '127.0.0.1',
    inspectorPort: 0,
    workers: [
      {
        name: 'worker',
        compatibilityDate,
        modulesRoot: '.',
        modules: [
          { type: 'ESModule', path: 'worker.js' },
          ...wasmFiles.map((path) => ({ type: 'CompiledWasm', path })),
        ],
        ...JSON.parse(readFileSync('options.json', 'utf8')),
        outboundService: 'loopback-only',
      },
      { name: 'loopback-only', compatibilityDate, modules: true, script: LOOPBACK_ONLY },
    ],
  }),
);

const { origin } = await miniflare.ready;
const { host } = await miniflare.getInspectorURL();
writeFileSync('addresses.json', JSON.stringify({ url: origin, inspectorUrl: `ws://${host}/core:user:worker` }));
