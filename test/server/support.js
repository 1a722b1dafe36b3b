import { createHandler } from 'icecore/server';
import { parseJson, stringifyJson } from '../../src/support/json.js';
import { newCatalog } from '../support/warehouse.js';

export const SCHEMA = { type: 'struct', fields: [{ id: 1, name: 'id', type: 'long', required: true }] };
export const TABLES = '/v1/namespaces/db/tables';
export const VIEWS = '/v1/namespaces/db/views';

/** `call('POST /path', body, headers)` resolves to `{ status, body, headers }`. */
export function clientOf(send, base = 'http://localhost:8181') {
  return async (route, body, headers) => {
    const [method, path] = route.split(' ');
    const text = typeof body === 'object' ? stringifyJson(body) : body;
    const response = await send(new Request(base + path, { method, headers, body: text }));
    const answer = await response.text();
    return { status: response.status, headers: response.headers, body: answer ? parseJson(answer) : undefined };
  };
}

/** A handler on a new catalog with the namespace `db`. */
export async function newServer(options) {
  const { catalog, warehouse } = await newCatalog();
  const handler = createHandler(catalog, options);
  const call = clientOf(handler);
  return {
    catalog,
    warehouse,
    handler,
    call,
    create: (name, more) => call(`POST ${TABLES}`, { name, schema: SCHEMA, ...more }),
    commit: (name, updates, requirements = []) => call(`POST ${TABLES}/${name}`, { requirements, updates }),
  };
}

export const setProperties = (updates) => ({ action: 'set-properties', updates });

export function addSnapshot(id, manifestList) {
  const snapshot = { 'snapshot-id': id, 'sequence-number': 1, 'timestamp-ms': Date.now() };
  return {
    action: 'add-snapshot',
    snapshot: { ...snapshot, 'manifest-list': manifestList, summary: { operation: 'append' } },
  };
}

export function viewVersion(sql) {
  const representations = [{ type: 'sql', sql, dialect: 'spark' }];
  return {
    'version-id': 1,
    'schema-id': 0,
    'timestamp-ms': 1,
    summary: {},
    'default-namespace': ['db'],
    representations,
  };
}

export const newView = (name, more) => ({
  name,
  schema: SCHEMA,
  'view-version': viewVersion('SELECT 1 AS id'),
  ...more,
});
