import { loadCatalog } from 'icecore';

/**
 * Runs one of `cases`. `catalog` holds the properties of the catalog that it gets, if it needs one, and `bindings` what a
 * Worker adds to them.
 */
export async function runCase(cases, { name, catalog: properties, ...given }, bindings = {}) {
  const opened = [];
  async function open() {
    const catalog = await loadCatalog('lake', { ...properties, ...bindings });
    opened.push(catalog);
    return catalog;
  }
  try {
    const catalog = properties && (await open());
    // Each in-memory catalog starts empty.
    const reopen = properties?.type === 'in-memory' ? async () => catalog : open;
    return await cases[name]({ ...given, catalog, reopen });
  } finally {
    for (const catalog of opened) await catalog.close();
  }
}
