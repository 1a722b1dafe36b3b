// The catalog contract and the main commands, against the real Nessie.
import { loadCatalog } from 'icecore';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { catalogContract, fails, IDS, newName } from '../catalog/catalog-contract.js';
import { commandContract } from '../catalog/command-contract.js';
import { NESSIE } from '../catalog/services/profiles.js';
import { column } from '../support/warehouse.js';
import { startNessie } from './servers/nessie.js';
import { startSeaweed } from './servers/seaweed.js';

process.env.AWS_EC2_METADATA_DISABLED = 'true';

// Nessie reads @ and # in a name as a reference. Before 0.101.1 it ignores the requirement that there be no snapshot.
const LACKS = [...NESSIE.lacks, 'oddNames', 'firstCommitLock'];

describe('Nessie, which signs requests to SeaweedFS', () => {
  let store;
  let server;
  beforeAll(async () => {
    store = await startSeaweed();
    server = await startNessie(store);
  }, 900_000);
  afterAll(() => Promise.all([server?.stop(), store?.stop()]));

  async function open() {
    const catalog = await loadCatalog('real', server.properties);
    onTestFinished(() => catalog.close());
    return catalog;
  }

  catalogContract(open, LACKS);
  commandContract(() => server.properties, LACKS);

  test('what is meant for a branch does not reach main', async () => {
    const catalog = await open();
    const ns = newName();
    await catalog.createNamespace(ns);
    const table = await catalog.createTable([ns, 'a'], { schema: IDS });
    await table.append([{ id: 1 }]);
    await fails(table.manageSnapshots().createBranch('audit').commit(), 'UnsupportedFeatureError');
    await fails(table.manageSnapshots().createTag('v1').commit(), 'UnsupportedFeatureError');
    expect(await column(await table.refresh(), 'id')).toEqual([1]);
  });

  test('a partition spec and a sort order can be added', async () => {
    const catalog = await open();
    const ns = newName();
    await catalog.createNamespace(ns);
    const table = await catalog.createTable([ns, 'a'], { schema: IDS });
    await table.updateSpec().addField('bucket(2, id)').commit();
    await table.updateSortOrder().asc('id').commit();
    await table.append([{ id: 1 }, { id: 3 }]);
    expect((await table.refresh()).metadata).toMatchObject({ defaultSpecId: 1, defaultSortOrderId: 1 });
    expect(await column(table, 'id')).toEqual([1, 3]);
  });
});
