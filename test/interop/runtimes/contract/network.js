// A network that fails, as each runtime's own HTTP client reports it.
import { loadCatalog, openTable } from 'icecore';
import { holds, refuses, same } from './check.js';
import { createItems, item } from './items.js';

/** Each gets the REST catalog, whose proxy acts on the names in a request's path. */
export const NETWORK_CASES = {
  async 'finds a commit whose answer was lost'({ catalog, space }) {
    const table = await createItems(catalog, `${space}.loses_answers`);
    await table.append([item(1)]);
    const again = await catalog.loadTable(`${space}.loses_answers`);
    same(again.history().length, 1);
    await holds(again, [item(1)]);
  },

  async 'gives up on a server that is silent'({ services }) {
    const properties = { 'http.request-timeout': '0.2', 'http.retry.num-retries': '0' };
    await refuses(
      () => openTable(`${services.rest.uri}/silent.metadata.json`, { properties }),
      'StorageError',
      /timed out/,
    );
  },

  async 'follows no redirect from a catalog'({ services }) {
    await refuses(
      () => loadCatalog('lake', { ...services.rest, warehouse: 'moved' }),
      'CatalogError',
      /Redirects are not followed/,
    );
  },
};
