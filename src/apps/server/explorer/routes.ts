// The explorer's page, and the JSON that it reads. Every route is a GET, and none takes a file's location.
import { Hono } from 'hono';
import type { TableState } from '../../../engine/metadata/model.js';
import type { ServedCatalog } from '../served-catalog.js';
import { anatomyPage, fileDetails } from './anatomy.js';
import { assetResponse } from './assets.js';
import { diffPage } from './diff.js';
import { Query } from './query.js';
import { rowCount, rowsPage } from './rows.js';
import { describeTable, tableHealth, tablesPage } from './tables.js';
import { findPoint, timelinePage } from './timeline.js';
import { versionsPage } from './versions.js';

const OF_A_TABLE: Record<string, (table: TableState, query: Query) => unknown> = {
  table: describeTable,
  health: tableHealth,
  commits: timelinePage,
  point: findPoint,
  rows: rowsPage,
  count: rowCount,
  anatomy: anatomyPage,
  file: fileDetails,
  diff: diffPage,
  versions: versionsPage,
};

const CLIENT_LEFT = 499;

export function explorerRoutes(served: ServedCatalog): Hono {
  const app = new Hono();
  const route = (name: string, answer: (query: Query) => Promise<unknown>) =>
    app.get(`/explorer/api/${name}`, async ({ req: { raw: request } }) => {
      try {
        return jsonResponse(await answer(new Query(request)));
      } catch (error) {
        // The page abandons a request whenever the reader moves on, which is no failure.
        if (request.signal.aborted) return new Response(null, { status: CLIENT_LEFT });
        throw error;
      }
    });
  route('tables', (query) => tablesPage(served, query));
  for (const [name, answer] of Object.entries(OF_A_TABLE)) {
    route(name, async (query) => answer(await served.loadTable(query.tableName()), query));
  }
  // Whoever gets here has given the browser a password. The part after the `#` survives the redirect.
  app.get('/sign-in', (context) => context.redirect('./'));
  return app;
}

/** The page's own files, which hold nothing of the catalog. */
export function pageRoutes(): Hono {
  const app = new Hono();
  app.get('/', () => assetResponse('index.html'));
  app.get('/explorer/:name', ({ req }) => assetResponse(req.param('name')));
  return app;
}

/** Ids go as decimal strings, as a browser's `JSON.parse` would round them. */
function jsonResponse(body: unknown): Response {
  const text = JSON.stringify(body, (_key, value) => (typeof value === 'bigint' ? `${value}` : value));
  return new Response(text, { headers: { 'content-type': 'application/json' } });
}
