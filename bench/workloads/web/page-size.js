import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { bundlePage, inChromium } from '../../support/runtimes.js';
import { expectOrders, serveOrders } from '../../support/served-orders.js';

const side = (reader, options) => ({
  build: ({ folder }) => bundlePage('scan-page.js', reader, folder, options),
  async repeat(context) {
    const { call, served } = await inChromium(context.folder, context);
    await context.time(() => call('scan', context.input.metadataUrl));
    context.weigh(served.reduce((sum, path) => sum + gzipSync(readFileSync(path)).length, 0));
    context.note(`${served.length} files`);
    return { reader, digests: await call('digests') };
  },
});

export default {
  title: 'What a page loads, gzipped, to open and scan a zstd table',
  maxBytes: 150_000,
  repeats: 1,
  memory: false,
  prepare: ({ defer }) => serveOrders(10_000, defer),
  sides: { icecore: side('icecore'), unsplit: side('icecore', { splitting: false }), icebird: side('icebird') },
  check: expectOrders,
};
