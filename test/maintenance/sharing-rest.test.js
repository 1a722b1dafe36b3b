import { loadCatalog } from 'icecore';
import { describe, expect, onTestFinished, test } from 'vitest';
import { backendOf } from '../../src/api/catalog.js';
import { IDS } from '../catalog/catalog-contract.js';
import { imitate, TABLE } from '../catalog/services/imitation.js';
import { keysOf } from '../catalog/services/small-s3.js';
import { column, newCatalog } from '../support/warehouse.js';

const NAME = { namespace: ['db'], name: 't' };

/** A server that only keeps names, and whose purge would ask nobody. */
const WITHOUT_CLAIMS = {
  async 'POST namespaces/{namespace}/register'({ json, forward }, { direct }) {
    const answer = await forward();
    const { io } = backendOf(direct);
    const folder = json['metadata-location'].replace(/[^/]+$/, '.claims');
    for await (const { location } of io.list(folder)) if (location.endsWith('.registered')) await io.delete([location]);
    return answer;
  },
  async [`DELETE ${TABLE}`](_, { direct }) {
    await backendOf(direct).home.tables.remove(NAME);
    return { status: 204 };
  },
};

describe.each([
  ['leaves claims', {}],
  ['leaves none', WITHOUT_CLAIMS],
])('a table that is registered with a server that %s', (_, routes) => {
  async function shared() {
    const service = await imitate({ routes });
    const rest = await loadCatalog('rest', service.properties);
    const first = await loadCatalog('first', {
      uri: `sqlite:///${(await newCatalog()).warehouse}/first.db`,
      warehouse: 's3://bucket/wh',
      ...service.store.properties,
      ...keysOf('USER'),
    });
    onTestFinished(() => Promise.all([rest.close(), first.close()]).then(service.stop));
    for (const catalog of [rest, first]) await catalog.createNamespace('db');
    const table = await first.createTable('db.t', { schema: IDS });
    await table.append([{ id: 1 }]);
    await rest.registerTable('db.t', table.metadataLocation);
    return { rest, first, table, objects: service.store.objects };
  }

  test('is spared by both catalogs', async () => {
    const { rest, first, table } = await shared();
    for (const each of [rest, first])
      await expect(each.dropTable('db.t', { purge: true })).rejects.toThrow(/another catalog/);
    await table.overwrite([{ id: 2 }]);
    await table.maintenance.expireSnapshots({ olderThan: '0s' });
    expect(await column(await rest.loadTable('db.t'), 'id')).toEqual([1]);
  });

  test('is wholly the first one’s once it is dropped there', async () => {
    const { rest, first, objects } = await shared();
    await rest.dropTable('db.t');
    expect([...objects.keys()].filter((key) => key.endsWith('.dropped'))).toHaveLength(1);
    await first.dropTable('db.t', { purge: true });
    expect([...objects.keys()]).toEqual([]);
  });
});
