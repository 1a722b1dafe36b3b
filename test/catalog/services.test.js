import { loadCatalog } from 'icecore';
import { afterAll, beforeAll, describe, onTestFinished } from 'vitest';
import { catalogContract } from './catalog-contract.js';
import { commandContract } from './command-contract.js';
import { imitate } from './services/imitation.js';
import { PROFILES } from './services/profiles.js';

describe.each(Object.entries(PROFILES))('an imitation of %s', (_, profile) => {
  let service;
  beforeAll(async () => {
    service = await imitate(profile);
  });
  afterAll(() => service.stop());

  async function open() {
    const catalog = await loadCatalog('service', service.properties);
    onTestFinished(() => catalog.close());
    return catalog;
  }

  catalogContract(open, profile.lacks);
  commandContract(() => service.properties, profile.lacks);
});
