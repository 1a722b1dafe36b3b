// A Worker that runs the contract's cases, serves a D1 catalog, and shares one table between its requests.
import { loadCatalog } from 'icecore';
import { createHandler } from 'icecore/server';
import { ERRANDS } from '../contract/errands.js';
import { NETWORK_CASES } from '../contract/network.js';
import { READING_CASES } from '../contract/reading.js';
import { runCase } from '../contract/run-case.js';
import { TABLE_CASES } from '../contract/tables.js';
import { WEB_CASES } from '../contract/web.js';
import { sharedWork, withHolds } from './shared-work.js';

const CASES = { ...TABLE_CASES, ...READING_CASES, ...NETWORK_CASES, ...WEB_CASES, ...ERRANDS };

let catalog;
let handler;

/** As much of S3 as a client outside needs to reach the bucket. */
async function serveBucket(request, bucket, key) {
  if (request.method === 'PUT')
    return new Response(null, { headers: { etag: (await bucket.put(key, request.body)).httpEtag } });
  const object = await bucket.get(key, { range: request.headers });
  if (!object) return new Response(null, { status: 404 });
  if (request.method === 'HEAD') return new Response(null, { headers: { 'content-length': object.size } });
  if (!request.headers.has('range')) return new Response(object.body);
  const { offset, length } = object.range;
  const headers = { 'content-range': `bytes ${offset}-${offset + length - 1}/${object.size}` };
  return new Response(object.body, { status: 206, headers });
}

async function answer(request, env) {
  const [, area, ...rest] = new URL(request.url).pathname.split('/').map(decodeURIComponent);
  if (area === 'lake') return serveBucket(request, env.LAKE, rest.join('/'));
  if (area === 'case') {
    const call = await request.json();
    const bindings = { buckets: { lake: env.LAKE }, ...(call.catalog?.type === 'd1' && { database: env.DB }) };
    return Response.json((await runCase(CASES, call, bindings)) ?? null);
  }
  catalog ??= await loadCatalog('lake', {
    type: 'd1',
    database: env.DB,
    warehouse: 's3://lake/wh',
    buckets: { lake: withHolds(env.LAKE) },
  });
  if (area === 'shared') return Response.json((await sharedWork(catalog, await request.json())) ?? null);
  handler ??= createHandler(catalog, { tokens: [env.TOKEN] });
  return handler(request);
}

export default {
  fetch: (request, env) => answer(request, env).catch((error) => new Response(error.stack, { status: 500 })),
};
