// The settings with which each engine opens a catalog, in the syntax of that engine's own file.
import { stringify } from 'yaml';
import type { Properties } from '../../storage/file-io.js';
import { canonicalScheme } from '../../storage/locations.js';
import type { Connection } from './connection.js';
import { packagesFor } from './jars.js';
import { javaCatalog, SECRET_KEY, sparkSettings } from './java-catalog.js';

export type Engine = 'spark' | 'duckdb' | 'trino' | 'pyiceberg';

/** DuckDB and Trino take a REST catalog only. */
export function engineSettings(engine: Engine, connection: Connection): string {
  return { spark, duckdb, trino, pyiceberg }[engine](connection);
}

/** With `FILL_IN` for each secret. */
export function withoutSecrets(connection: Connection): Connection {
  const entries = Object.entries(connection.properties).map(([key, value]) => [
    key,
    SECRET_KEY.test(key)
      ? 'FILL_IN'
      : value.replace(/(:\/\/[^/:]*:)[^/]*@/, '$1FILL_IN@').replace(/([?&]\w*password=)[^&]*/gi, '$1FILL_IN'),
  ]);
  return { ...connection, properties: Object.fromEntries(entries) };
}

function propertiesFile(heading: string, settings: Record<string, string | undefined>): string {
  const unicode = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  const escaped = (text: string) => text.replace(/[^ -~]|\\/g, unicode);
  const lines = Object.entries(settings).flatMap(([key, value]) =>
    value === undefined ? [] : [`${escaped(key).replace(/[ :=]/g, unicode)}=${escaped(value)}`],
  );
  return [`# ${heading}`, ...lines].join('\n');
}

function spark(connection: Connection): string {
  const java = javaCatalog(connection);
  return propertiesFile('For spark-defaults.conf, or --properties-file. The first jar is the one for Spark 4.1.', {
    'spark.jars.packages': packagesFor(java.classes),
    'spark.sql.extensions': 'org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions',
    ...sparkSettings(java),
  });
}

function pyiceberg({ name, properties }: Connection): string {
  const settings = stringify({ catalog: { [name]: properties } }, { version: '1.1', lineWidth: 0 });
  return `# For .pyiceberg.yaml\n${settings.trimEnd()}`;
}

function trino(connection: Connection): string {
  const { properties } = javaCatalog(connection);
  const { token, credential } = properties;
  const stores: Record<string, string> = { s3: 'native-s3', gs: 'native-gcs', abfss: 'native-azure' };
  const store = properties['s3.endpoint'] ? stores.s3 : stores[canonicalScheme(properties.warehouse ?? '')];
  return propertiesFile('For a file of its own in etc/catalog', {
    'connector.name': 'iceberg',
    'iceberg.catalog.type': 'rest',
    'iceberg.rest-catalog.uri': properties.uri,
    'iceberg.rest-catalog.warehouse': properties.warehouse,
    'iceberg.rest-catalog.security': (token ?? credential) && 'OAUTH2',
    'iceberg.rest-catalog.oauth2.token': token,
    'iceberg.rest-catalog.oauth2.credential': token ? undefined : credential,
    'iceberg.rest-catalog.oauth2.server-uri': properties['oauth2-server-uri'],
    'iceberg.rest-catalog.oauth2.scope': properties.scope,
    [`fs.${store ?? 'hadoop'}.enabled`]: 'true',
    's3.endpoint': properties['s3.endpoint'],
    's3.region': properties['client.region'],
    's3.path-style-access': properties['s3.path-style-access'],
    's3.aws-access-key': properties['s3.access-key-id'],
    's3.aws-secret-key': properties['s3.secret-access-key'],
  });
}

const sqlText = (text: string) => `'${text.replaceAll("'", "''")}'`;

function sqlOptions(type: string, options: Record<string, string | undefined>): string {
  const given = Object.entries(options).flatMap(([key, value]) => (value ? [`${key} ${sqlText(value)}`] : []));
  return `(${[`TYPE ${type}`, ...given].join(', ')})`;
}

function duckdb(connection: Connection): string {
  const { properties } = javaCatalog(connection);
  const { uri, token, credential, warehouse = '' } = properties;
  const [, id, secret] = /^(?:([^:]*):)?(.*)$/s.exec(credential ?? '') ?? [];
  const oauth = {
    CLIENT_ID: id ?? credential,
    CLIENT_SECRET: secret,
    OAUTH2_SERVER_URI: properties['oauth2-server-uri'],
    OAUTH2_SCOPE: properties.scope,
  };
  const signIn = token ? { TOKEN: token } : credential ? oauth : { AUTHORIZATION_TYPE: 'none' };
  const alias = `"${connection.name.replaceAll('"', '""')}"`;
  return [
    'INSTALL iceberg;',
    'LOAD iceberg;',
    ...duckdbStoreSecret(properties),
    `ATTACH ${sqlText(warehouse)} AS ${alias} ${sqlOptions('iceberg', { ENDPOINT: uri, ...signIn })};`,
  ].join('\n');
}

function duckdbStoreSecret(properties: Properties): string[] {
  const { 's3.endpoint': endpoint, 's3.access-key-id': keyId } = properties;
  if (!endpoint && !keyId) return [];
  const options = sqlOptions('s3', {
    KEY_ID: keyId,
    SECRET: properties['s3.secret-access-key'],
    SESSION_TOKEN: properties['s3.session-token'],
    REGION: properties['client.region'],
    ENDPOINT: endpoint?.replace(/^https?:\/\/|\/$/g, ''),
    USE_SSL: endpoint?.startsWith('http://') ? 'false' : undefined,
    URL_STYLE: properties['s3.path-style-access'] === 'true' ? 'path' : undefined,
  });
  return [`CREATE SECRET ${options};`];
}
