import { expectOrders, serveOrders } from './served-orders.js';

/** A scan to objects by icecore and by icebird. `start(reader, context)` gives the runtime, which stays warm. */
export function webScan(runtimeName, start) {
  let runtime;
  const side = (reader) => ({
    async repeat(context) {
      runtime ??= await start(reader, context);
      await runtime.collectGarbage();
      await context.time(() => runtime.call('scan', context.input.metadataUrl));
      return { reader, digests: await runtime.call('digests') };
    },
  });
  return {
    title: `Scan 500k rows to objects in ${runtimeName}`,
    baseline: 'icebird',
    target: 3,
    repeats: 9,
    memory: false,
    prepare: ({ size, defer }) => serveOrders(size(500_000), defer),
    sides: { icecore: side('icecore'), icebird: side('icebird') },
    check: expectOrders,
  };
}
