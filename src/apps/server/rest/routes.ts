import { type Context, Hono } from 'hono';
import type { ServedCatalog } from '../served-catalog.js';
import type { Endpoints } from './endpoints.js';
import { NAMESPACE_ENDPOINTS } from './namespaces.js';
import { TABLE_ENDPOINTS } from './tables.js';
import { VIEW_ENDPOINTS } from './views.js';

const ENDPOINTS: Endpoints = { ...NAMESPACE_ENDPOINTS, ...TABLE_ENDPOINTS, ...VIEW_ENDPOINTS };

/** The REST catalog protocol under `/v1`, with no prefix. */
export function restRoutes(served: ServedCatalog): Hono {
  const routes = new Hono();
  const endpoints = Object.keys(ENDPOINTS).map((key) => key.replace(' ', ' /v1/{prefix}'));
  routes.get('/v1/config', (context) => context.json({ defaults: {}, overrides: {}, endpoints }));

  for (const [key, endpoint] of Object.entries(ENDPOINTS)) {
    const [method, path] = key.split(' ');
    if (method === 'HEAD') continue;
    // Hono routes a HEAD request as a GET.
    const head = ENDPOINTS[`HEAD ${path}`];
    routes.on(method, `/v1${path.replace(/\{(\w+)\}/g, ':$1')}`, async (context: Context) => {
      const result = await ((context.req.method === 'HEAD' && head) || endpoint)(served, context);
      if (result === undefined) return context.body(null, 204);
      return result instanceof Response ? result : Response.json(result);
    });
  }
  return routes;
}
