// How each service departs from icecore's own server. Glue, S3 Tables and Unity follow the recordings in
// github.com/xbill9/lakehouse-iceberg-2026 and public bug reports, as does Polaris. Nessie follows its source, and R2 public reports.
// `lacks` is for the contract.
import { refuse, TABLE, TABLES, WAREHOUSE } from './imitation.js';
import { keysOf } from './small-s3.js';

const ACCOUNT = '123456789012';
const BUCKET_ARN = `arn:aws:s3tables:us-east-1:${ACCOUNT}:bucket/lake`;
const PROPERTIES = 'POST namespaces/{namespace}/properties';

const bearer = (token) => (headers) => headers.authorization === `Bearer ${token}`;
const signedFor = (name) => (headers) => headers.authorization?.includes(`/us-east-1/${name}/aws4_request`);
const asks = ({ headers }, mode) => headers['x-iceberg-access-delegation']?.split(',').includes(mode);
const isPurge = ({ query }) => query.get('purgeRequested') === 'true';
const isCommit = ({ route }) => route === `POST ${TABLE}`;
const onlyKey = (id) => (request) => request.keyId === id;
const withPrefix = (config, prefix, defaults = {}) => ({ ...config, defaults, overrides: { prefix } });

const awsClient = (name, warehouse) => (service) => ({
  ...service.store.properties,
  warehouse,
  'rest.sigv4-enabled': 'true',
  'rest.signing-name': name,
  'rest.signing-region': 'us-east-1',
  'client.access-key-id': 'USER',
  'client.secret-access-key': 'made-up-secret',
});

function oneLevel(refusal) {
  return {
    'GET namespaces': ({ query }) => (query.has('parent') ? refusal : undefined),
    'POST namespaces': ({ json }) => (json.namespace.length > 1 ? refusal : undefined),
  };
}

const glueLevels = oneLevel(
  refuse(400, 'IllegalArgumentException', 'Glue dataCatalog does not support multipart namespace.'),
);

export const GLUE = {
  lacks: ['views', 'levels', 'transactions', 'rename', 'oddNames', 'staging'],
  prefix: `catalogs/${ACCOUNT}`,
  client: awsClient('glue', ACCOUNT),
  admits: signedFor('glue'),
  config: () =>
    withPrefix({}, GLUE.prefix, {
      'header.Content-Type': 'application/x-amz-json-1.1',
      'rest-table-scan-enabled': 'true',
      prefix: ACCOUNT,
    }),
  routes: {
    ...glueLevels,
    // As if each database had been given a location, without which no table can be made by its name alone.
    'POST namespaces': (request) => {
      const { namespace, properties } = request.json;
      const located = { namespace, properties: { location: `${WAREHOUSE}/${namespace[0]}/`, ...properties } };
      return glueLevels['POST namespaces'](request) ?? request.forward(located);
    },
    [`POST ${TABLES}`]: ({ json }) => {
      if (json['stage-create']) return refuse(400, 'InvalidInputException', 'Stage create is not supported');
      if (json.location) return undefined;
      return refuse(
        400,
        'InvalidInputException',
        'Location information cannot be null while creating an iceberg table',
      );
    },
    [`DELETE ${TABLE}`]: (request) =>
      isPurge(request)
        ? refuse(400, 'InvalidInputException', 'PurgeRequested cannot be true for Glue iceberg tables.')
        : undefined,
    'POST tables/rename': () =>
      refuse(406, 'UnsupportedOperationException', 'RenameTable endpoint is not supported for Glue Catalog.'),
    'POST transactions/commit': () => ({
      status: 200,
      json: { Output: { __type: 'com.amazon.coral.service#UnknownOperationException' }, Version: '1.0' },
    }),
  },
  table(result, request) {
    const { statistics, 'partition-statistics': _, ...metadata } = result.metadata;
    result.metadata = { ...metadata, 'metadata-log': [], 'statistics-files': [], 'partition-statistics-files': [] };
    const parameters = { metadata_location: result['metadata-location'], table_type: 'iceberg' };
    result.config = isCommit(request)
      ? undefined
      : { ...metadata.properties, ...parameters, 'client.region': 'us-east-1' };
  },
};

const unknownToS3Tables = () => ({ status: 404, text: '<UnknownOperationException/>' });

export const S3_TABLES = {
  lacks: ['views', 'levels', 'transactions', 'oddNames', 'staging', 'properties', 'register', 'plainDrop', 'deletes'],
  prefix: encodeURIComponent(BUCKET_ARN),
  client: awsClient('s3tables', BUCKET_ARN),
  admits: signedFor('s3tables'),
  allows: ({ isDelete }) => !isDelete,
  config: () => withPrefix({}, S3_TABLES.prefix),
  routes: {
    ...oneLevel(refuse(400, 'bad_request', 'Multipart namespaces are not supported.')),
    [`POST ${TABLES}`]: ({ json }) =>
      json['stage-create'] === false
        ? undefined
        : refuse(400, 'bad_request', 'Stage-create is currently not supported.'),
    [`DELETE ${TABLE}`]: (request) =>
      isPurge(request)
        ? undefined
        : refuse(
            400,
            'bad_request',
            'DropTable operation failed. S3 Tables only supports dropping tables with purge enabled.',
          ),
    [PROPERTIES]: unknownToS3Tables,
    'POST namespaces/{namespace}/register': unknownToS3Tables,
    'POST transactions/commit': unknownToS3Tables,
  },
};

export const UNITY = {
  lacks: ['views', 'levels', 'transactions', 'oddNames', 'properties', 'register', 'deletes', 'twoSnapshots'],
  prefix: 'catalogs/workspace',
  client: () => ({ warehouse: 'workspace', token: 'made-up-token' }),
  admits: bearer('made-up-token'),
  allows: (request) => request.keyId === 'VENDED' && !request.isDelete,
  config: ({ endpoints }) => ({
    ...withPrefix({}, UNITY.prefix, {
      'snapshot-loading-mode': 'refs',
      'rest-page-size': '1000',
      's3.delete-enabled': 'false',
    }),
    endpoints: endpoints.filter((endpoint) => !/view|register|transactions/.test(endpoint)),
  }),
  routes: {
    [`HEAD ${TABLE}`]: async ({ forward }) =>
      (await forward()).status === 204 ? { status: 200, text: '200 OK' } : undefined,
    [PROPERTIES]: () => refuse(400, 'BadRequestException', 'Etag token version is missing'),
    [`POST ${TABLE}`]: ({ json }) => {
      if (json.updates.filter(({ action }) => action === 'add-snapshot').length < 2) return undefined;
      const reason = 'Adding multiple snapshots in a single update is not supported.';
      return refuse(409, 'CommitFailedException', `Failed to commit to the table, requirement failed: ${reason}`);
    },
  },
  table(result, request, { store }) {
    result.config = isCommit(request) ? undefined : { ...store.properties, ...keysOf('VENDED') };
  },
};

export const POLARIS = {
  lacks: ['purge'],
  prefix: 'lake',
  client: () => ({ warehouse: 'lake', credential: 'root:made-up-secret', scope: 'PRINCIPAL_ROLE:ALL' }),
  admits: bearer('issued-token'),
  allows: onlyKey('VENDED'),
  config: (config) => withPrefix(config, POLARIS.prefix),
  routes: {
    'POST oauth/tokens': ({ body }) =>
      new URLSearchParams(String(body)).get('scope') === 'PRINCIPAL_ROLE:ALL'
        ? { status: 200, json: { access_token: 'issued-token', token_type: 'bearer', expires_in: 3600 } }
        : { status: 400, json: { error: 'invalid_scope' } },
    [`DELETE ${TABLE}`]: (request) =>
      isPurge(request)
        ? refuse(
            403,
            'ForbiddenException',
            'Unable to purge entity. To enable this feature, set DROP_WITH_PURGE_ENABLED',
          )
        : undefined,
  },
  table(result, request, { store }) {
    if (isCommit(request) || !asks(request, 'vended-credentials')) return;
    const config = { ...keysOf('VENDED'), 's3.session-token-expires-at-ms': String(Date.now() + 3_600_000) };
    result.config = store.properties;
    result['storage-credentials'] = [{ prefix: result.metadata.location, config }];
  },
};

export const NESSIE = {
  lacks: ['history', 'deletes'],
  prefix: 'main',
  client: () => ({}),
  allows: onlyKey('SIGNED'),
  config: () => ({
    defaults: { prefix: 'main', 'view-endpoints-supported': 'true' },
    overrides: { 'nessie.is-nessie-catalog': 'true' },
  }),
  routes: {
    [`POST ${TABLES}`]: ({ json, forward }) =>
      forward({ ...json, properties: { 'gc.enabled': 'false', ...json.properties } }),
    'POST s3sign': ({ json }) => ({
      status: 200,
      json: { uri: json.uri, headers: { authorization: ['Credential=SIGNED'] } },
    }),
  },
  view({ metadata }) {
    metadata['version-log'] = metadata['version-log'].slice(-1);
  },
  table(result, request, { store }) {
    const { metadata } = result;
    const isCurrent = (item) => item['snapshot-id'] === metadata['current-snapshot-id'];
    metadata.snapshots = (metadata.snapshots ?? [])
      .filter(isCurrent)
      .map(({ 'parent-snapshot-id': _, ...rest }) => rest);
    metadata['snapshot-log'] = (metadata['snapshot-log'] ?? []).filter(isCurrent).slice(-1);
    metadata['metadata-log'] = [];
    metadata.properties = { ...metadata.properties, 'nessie.commit.id': '2e1c' };
    const signs = asks(request, 'remote-signing') ?? true;
    const signer = signs && { 's3.signer.endpoint': 'v1/main/s3sign' };
    result.config = isCommit(request)
      ? undefined
      : { ...store.properties, 's3.remote-signing-enabled': String(signs), ...signer };
  },
};

export const R2 = {
  lacks: [],
  prefix: '0b7a4c1e-5d52-11f0-8000-3c9d2f6a1b44',
  client: () => ({ warehouse: 'account_bucket', token: 'made-up-token' }),
  admits: bearer('made-up-token'),
  allows: onlyKey('VENDED'),
  // It names a signer, which each table then turns off.
  config: (config, { url }) => withPrefix(config, R2.prefix, { 's3.signer.uri': `${url}/unused` }),
  table(result, request, { store }) {
    const access = { 's3.region': 'auto', 's3.path-style-access': 'true', 's3.remote-signing-enabled': 'false' };
    result.config = isCommit(request) ? undefined : { ...store.properties, ...access, ...keysOf('VENDED') };
  },
};

export const PROFILES = {
  'Glue REST': GLUE,
  'S3 Tables': S3_TABLES,
  Unity: UNITY,
  Polaris: POLARIS,
  Nessie: NESSIE,
  R2,
};
