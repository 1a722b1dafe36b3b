// Tables on SeaweedFS. They are built directly, and read through a proxy that delays and counts every request.
import { openCatalog } from './tables.js';

const DELAY_MS = 20;
let proxy;

/** Gives the catalog properties `direct` and `delayed`. */
export async function startSlowS3(defer) {
  const { startSeaweed } = await import('../../test/interop/servers/seaweed.js');
  const { startFaultProxy } = await import('../../test/support/fault-proxy.js');
  const { properties, warehouse, stop } = await startSeaweed();
  defer(stop);
  proxy = await startFaultProxy(properties['s3.endpoint']);
  defer(proxy.stop);
  proxy.inject({ delayMs: DELAY_MS, times: Infinity });
  return { direct: { ...properties, warehouse }, delayed: { ...properties, warehouse, 's3.endpoint': proxy.url } };
}

/** The requests since the last call, as a note for the report. */
export function requestCount() {
  return `${proxy.requests.splice(0).length} requests`;
}

export async function newRemoteTable({ input, folder }, schema) {
  const catalog = await openCatalog(folder, input.direct);
  await catalog.createNamespace('bench', { ifNotExists: true });
  return catalog.createTable('bench.icecore', { schema });
}

export async function loadRemoteTable({ input, folder }) {
  return (await openCatalog(folder, input.delayed)).loadTable('bench.icecore');
}
