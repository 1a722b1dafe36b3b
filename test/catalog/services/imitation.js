// icecore's own REST server and a small S3, made to answer as a service does.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { loadCatalog } from 'icecore';
import { createHandler } from 'icecore/server';
import { parseJson, stringifyJson } from '../../../src/support/json.js';
import { startFaultProxy } from '../../support/fault-proxy.js';
import { keysOf, startSmallS3 } from './small-s3.js';

process.env.AWS_EC2_METADATA_DISABLED = 'true';

export const WAREHOUSE = 's3://bucket/wh';
export const TABLES = 'namespaces/{namespace}/tables';
export const TABLE = `${TABLES}/{table}`;

export const refuse = (code, type, message) => ({ status: code, json: { error: { code, type, message } } });

const PLACEHOLDERS = { namespaces: '{namespace}', tables: '{table}', views: '{view}', plan: '{plan-id}' };

function routeOf(method, path) {
  const parts = path.split('/');
  const named = parts.map((part, i) => (i % 2 === 1 && parts[0] === 'namespaces' ? PLACEHOLDERS[parts[i - 1]] : part));
  return `${method} ${named.join('/')}`;
}

/**
 * A profile may have:
 *
 * - `prefix`, and `config(config, service)`, which gives the answer to `/v1/config`
 * - `admits(headers)`, which judges the client's identity, and `client(service)`, the properties that a user sets
 * - `allows({ keyId, key, isDelete })`, which judges clients' requests to the store
 * - `routes`: for `'POST namespaces'`, a function of `(request, service)`. It gives `{ status, json | text, headers }`,
 *   or nothing to let the request through. `request.forward(json)` asks the real server.
 * - `table(result, request, service)`, which edits each answer that holds a table, and `view(result)` likewise
 */
export async function imitate(profile = {}) {
  const { prefix = '', routes = {}, admits = () => true, allows = () => true } = profile;
  const folder = mkdtempSync(join(tmpdir(), 'icecore-test-'));
  const store = await startSmallS3((request) => request.keyId === 'SERVER' || allows(request));
  const direct = await loadCatalog('direct', {
    uri: `sqlite:///${folder}/catalog.db`,
    warehouse: WAREHOUSE,
    ...store.properties,
    ...keysOf('SERVER'),
  });
  const handler = createHandler(direct);
  const front = await startFaultProxy();
  const service = { direct, store, url: front.url, seen: [] };

  async function answer({ method, url, headers, body }) {
    const [fullPath, search = ''] = url.split('?');
    const isBare = /^\/v1\/(config|oauth\/tokens)$/.test(fullPath);
    const base = isBare || !prefix ? '/v1/' : `/v1/${prefix}/`;
    if (!fullPath.startsWith(base)) return refuse(404, 'NotFound', 'No such prefix');
    const path = fullPath.slice(base.length);
    const json = /json/.test(headers['content-type']) && body.length > 0 ? parseJson(String(body)) : undefined;
    const forward = async (sent = json) => {
      const init = { method, headers: { 'content-type': 'application/json' }, body: sent && stringifyJson(sent) };
      const response = await handler(new Request(`http://localhost/v1/${path}?${isBare ? '' : search}`, init));
      const text = await response.text();
      return { status: response.status, json: text ? parseJson(text) : undefined };
    };
    const route = routeOf(method, path);
    const parts = path.split('/').map(decodeURIComponent);
    const request = { route, parts, query: new URLSearchParams(search), headers, body, json, forward };
    service.seen.push(request);
    if (path !== 'oauth/tokens' && !admits(headers)) return refuse(401, 'NotAuthorizedException', 'Who are you?');
    const reply = (await routes[route]?.(request, service)) ?? (await forward());
    if (path === 'config' && profile.config) return { status: 200, json: profile.config(reply.json, service) };
    if (reply.json?.metadata?.['table-uuid']) profile.table?.(reply.json, request, service);
    if (reply.json?.metadata?.['view-uuid']) profile.view?.(reply.json);
    return reply;
  }

  front.inject({
    times: Infinity,
    async through(request) {
      const { status, headers, json, text } = await answer(request);
      return { status, headers, body: json === undefined ? text : stringifyJson(json) };
    },
  });
  const own = profile.client?.(service) ?? { ...store.properties, ...keysOf('USER') };
  service.properties = { uri: front.url, 'rest.retry.min-wait-ms': '1', ...own };
  service.stop = async () => {
    await Promise.all([front.stop(), store.stop(), direct.close()]);
    rmSync(folder, { recursive: true, force: true });
  };
  return service;
}
