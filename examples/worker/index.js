// A Worker that keeps events in an Iceberg table: the files in R2, and the catalog in D1.
//   POST /events                              a JSON array of { at, type, user, detail }
//   GET  /events?type=&user=&since=&limit=    matching events, a line of JSON each
import { gte, loadCatalog, schema, stringifyRow, t, ValidationError } from 'icecore';

const EVENT = schema({ at: t.timestamptz(), type: t.string(), user: t.string(), detail: t.string().optional() });
const MOST_ROWS = 10_000;

export default {
  async fetch(request, env) {
    if (!(await hasToken(request, env.TOKEN))) return refuse(401, 'Send the header Authorization: Bearer TOKEN.');
    const { pathname, searchParams } = new URL(request.url);
    try {
      if (pathname === '/events' && request.method === 'POST') return await store(env, await request.json());
      if (pathname === '/events' && request.method === 'GET') return await query(env, searchParams);
      return refuse(404, 'There are only POST /events and GET /events.');
    } catch (error) {
      if (error instanceof ValidationError || error instanceof SyntaxError) return refuse(400, error.message);
      throw error;
    }
  },

  // Each POST leaves a small file and a snapshot. This joins the files, and keeps a week of history.
  async scheduled(_controller, env) {
    const { maintenance } = await eventsTable(env);
    await maintenance.compact();
    await maintenance.expireSnapshots({ olderThan: '7d' });
  },
};

async function eventsTable(env) {
  const catalog = await loadCatalog('lake', {
    type: 'd1',
    database: env.DB,
    warehouse: 's3://lake/warehouse',
    buckets: { lake: env.LAKE },
  });
  if (await catalog.tableExists('app.events')) return catalog.loadTable('app.events');
  await catalog.createNamespace('app', { ifNotExists: true });
  return catalog.createTable('app.events', { schema: EVENT, partitionBy: ['day(at)'], ifNotExists: true });
}

// One commit: if any event does not fit the schema, none is stored.
async function store(env, events) {
  if (!Array.isArray(events)) return refuse(400, 'Send a JSON array of events.');
  await (await eventsTable(env)).append(events);
  return Response.json({ stored: events.length }, { status: 201 });
}

async function query(env, parameters) {
  const { type, user, since, limit = 100 } = Object.fromEntries(parameters);
  // In a filter that is an object, the caller's text is only ever a value.
  const rowFilter = { ...(type && { type }), ...(user && { user }), ...(since && { at: gte(since) }) };
  const rows = await (await eventsTable(env)).scan({ rowFilter, limit: Math.min(limit, MOST_ROWS) }).toArray();
  const lines = rows.map((row) => `${stringifyRow(row, EVENT)}\n`);
  return new Response(lines.join(''), { headers: { 'content-type': 'application/x-ndjson' } });
}

// Until the secret is set, nobody has it. Digests are compared, so that timing tells nothing.
async function hasToken(request, token) {
  const digest = (text) => crypto.subtle.digest('SHA-256', new TextEncoder().encode(text));
  const given = await digest(request.headers.get('authorization') ?? '');
  return Boolean(token) && crypto.subtle.timingSafeEqual(given, await digest(`Bearer ${token}`));
}

function refuse(status, error) {
  return Response.json({ error }, { status });
}
