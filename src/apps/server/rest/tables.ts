import { toHex } from '#platform';
import { identifierFromJson } from '../../../catalog/rest/wire-names.js';
import { commitTableFromJson, createTableFromJson } from '../../../catalog/rest/wire-requests.js';
import { readMetadataFile } from '../../../engine/metadata/metadata-file.js';
import type { TableState } from '../../../engine/metadata/model.js';
import { metadataToBytes, metadataToText } from '../../../spec/metadata-json.js';
import type { TableMetadata } from '../../../spec/table-metadata.js';
import { concatBytes, encodeUtf8 } from '../../../support/bytes.js';
import { NoSuchFileError, ValidationError } from '../../../support/errors.js';
import { oncePer } from '../../../support/once-per.js';
import { digestOf } from '../digest.js';
import { HttpError } from '../http-errors.js';
import { locationsInMetadata, locationsInProperties } from '../warehouse.js';
import { commitTables } from './commits.js';
import { type Endpoints, jsonText } from './endpoints.js';
import { bodyOf, checkIdentifier, flagOf, nameOf, namespaceOf, pageOf, readNamedFile, wireOf } from './requests.js';
import { about, aboutNamespace, missing } from './wording.js';

const kind = 'Table';

export const TABLE_ENDPOINTS: Endpoints = {
  async 'GET /namespaces/{namespace}/tables'({ backend }, context) {
    const namespace = namespaceOf(context);
    const { names, next } = pageOf(context, await aboutNamespace(namespace, backend.listTables(namespace)));
    return { identifiers: names.map((name) => ({ namespace, name })), 'next-page-token': next };
  },

  async 'POST /namespaces/{namespace}/tables'(served, context) {
    const { definition, location, isStaged, ...request } = createTableFromJson(await bodyOf(context));
    const name = nameOf(context, request.name);
    await served.warehouse.check(locationsInProperties(definition.properties));
    await about(served, { kind, name }, served.checkNewName(kind, name, location));
    const making = served.backend[isStaged ? 'stageTable' : 'createTable'](name, definition, location);
    const state = await about(served, { kind, name }, making);
    return isStaged ? jsonText(`{"metadata":${metadataToText(state.metadata)},"config":{}}`) : tableResponse(state);
  },

  async 'POST /namespaces/{namespace}/register'(served, context) {
    const wire = await wireOf(context);
    const [name, location] = [nameOf(context, wire.string('name')), wire.string('metadata-location')];
    const overwrite = wire.optional('overwrite', 'boolean') ?? false;
    await served.warehouse.check([location]);
    const metadata = await readNamedFile(location, readMetadataFile(served.backend.io, location));
    await served.warehouse.check(locationsInMetadata(metadata));
    return tableResponse(await about(served, { kind, name }, served.backend.registerTable(name, location, overwrite)));
  },

  async 'GET /namespaces/{namespace}/tables/{table}'(served, context) {
    const [name, snapshots = 'all'] = [nameOf(context), context.req.query('snapshots')?.toLowerCase()];
    if (snapshots !== 'all' && snapshots !== 'refs') throw new ValidationError('snapshots must be all or refs.');
    const state = await about(served, { kind, name }, served.loadTable(name)).catch(async (error) => {
      if (!(error instanceof NoSuchFileError)) throw error;
      const location = await served.backend.home.tables.get(name);
      throw new HttpError(404, 'NotFoundException', `Failed to open input stream for file: ${location}`);
    });
    const etag = etagOf(state, snapshots);
    if (context.req.header('if-none-match') === etag) return new Response(null, { status: 304, headers: { etag } });
    return tableResponse(state, snapshots);
  },

  async 'HEAD /namespaces/{namespace}/tables/{table}'({ backend }, context) {
    if (!(await backend.tableExists(nameOf(context)))) throw missing(kind, nameOf(context));
  },

  async 'POST /namespaces/{namespace}/tables/{table}'(served, context) {
    const [table, { identifier, ...change }] = [nameOf(context), commitTableFromJson(await bodyOf(context))];
    checkIdentifier(identifier, table);
    const [state] = await commitTables(served, [{ table, ...change }]);
    return tableResponse(state);
  },

  async 'DELETE /namespaces/{namespace}/tables/{table}'(served, context) {
    const [name, purge] = [nameOf(context), flagOf(context, 'purgeRequested')];
    const dropping = served.inTurn([name], () => served.backend.dropTable(name, purge, served.warehouse));
    await about(served, { kind, name }, dropping);
  },

  async 'POST /tables/rename'(served, context) {
    const wire = await wireOf(context);
    const [name, to] = [identifierFromJson(wire.raw('source')), identifierFromJson(wire.raw('destination'))];
    await about(
      served,
      { kind, name, to },
      served.inTurn([name, to], () => served.backend.renameTable(name, to)),
    );
  },

  /** Engines send a report after every scan and commit. None is kept. */
  async 'POST /namespaces/{namespace}/tables/{table}/metrics'({ backend }, context) {
    (await wireOf(context)).string('report-type');
    if (!(await backend.tableExists(nameOf(context)))) throw missing(kind, nameOf(context));
  },

  async 'POST /transactions/commit'(served, context) {
    const commits = (await wireOf(context)).array('table-changes').map((json) => {
      const { identifier: table, ...change } = commitTableFromJson(json);
      if (!table) throw new ValidationError('Each change of a transaction needs an "identifier".');
      return { table, ...change };
    });
    await commitTables(served, commits);
  },
};

function etagOf({ metadataLocation }: TableState, snapshots: string): string {
  return `"${toHex(digestOf(`${snapshots} ${metadataLocation}`))}"`;
}

const encoded = oncePer(metadataToBytes);

function tableResponse(state: TableState, snapshots: 'all' | 'refs' = 'all'): Response {
  const metadata = snapshots === 'all' ? state.metadata : withHeadsOnly(state.metadata);
  const start = encodeUtf8(`{"metadata-location":${JSON.stringify(state.metadataLocation)},"metadata":`);
  return jsonText(concatBytes([start, encoded(metadata), encodeUtf8(',"config":{}}')]), {
    etag: etagOf(state, snapshots),
  });
}

function withHeadsOnly(metadata: TableMetadata): TableMetadata {
  const heads = new Set([...metadata.refs.values()].map((ref) => ref.snapshotId));
  return { ...metadata, snapshots: metadata.snapshots.filter((snapshot) => heads.has(snapshot.snapshotId)) };
}
