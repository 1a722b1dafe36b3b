// A catalog's properties, from PyIceberg's keys to those of Iceberg's Java library.
import type { Properties } from '../../storage/file-io.js';
import { canonicalScheme } from '../../storage/locations.js';
import { ValidationError } from '../../support/errors.js';
import type { Connection } from './connection.js';
import type { JavaClass } from './jars.js';

/** The keys whose values are never shown. Java's regular expressions read it too. */
export const SECRET_KEY =
  /secret|password|token|access[.-]?key|credential|account[.-]key|connection-string|\bheader\./i;

export interface JavaCatalog {
  /** What Spark calls it. */
  readonly name: string;
  readonly properties: Properties;
  /** What it needs besides Iceberg's runtime. */
  readonly classes: readonly JavaClass[];
}

const RENAMED = new Map([
  ['s3.region', 'client.region'],
  ['glue.region', 'client.region'],
  ['client.access-key-id', 's3.access-key-id'],
  ['client.secret-access-key', 's3.secret-access-key'],
  ['client.session-token', 's3.session-token'],
  ['adls.account-name', 'adls.auth.shared-key.account.name'],
  ['adls.account-key', 'adls.auth.shared-key.account.key'],
]);

const AWS = 'software.amazon.awssdk.services.s3.S3Client';
const STORES = new Map<string, JavaClass>([
  ['s3', AWS],
  ['gs', 'com.google.cloud.storage.Storage'],
  ['abfss', 'com.azure.storage.file.datalake.DataLakeFileClient'],
]);

export function javaCatalog({ name, kind, properties: given }: Connection): JavaCatalog {
  // The keys that are renamed come first, so that Java's own spelling wins.
  const entries = Object.entries(given).sort(([a], [b]) => Number(RENAMED.has(b)) - Number(RENAMED.has(a)));
  const properties = Object.fromEntries(entries.map(([key, value]) => [RENAMED.get(key) ?? key, value]));
  if (given['s3.endpoint']) {
    properties['s3.path-style-access'] ??= String(given['s3.force-virtual-addressing']?.toLowerCase() !== 'true');
    properties['client.region'] ??= 'us-east-1';
  }
  const store = STORES.get(canonicalScheme(given.warehouse ?? ''));
  if (store) properties['io-impl'] ??= 'org.apache.iceberg.io.ResolvingFileIO';
  const classes = new Set<JavaClass>(store && [store]);
  if (kind === 'glue' || given['rest.sigv4-enabled']?.toLowerCase() === 'true') classes.add(AWS);
  if (kind === 'rest' || kind === 'glue') {
    return { name: isPlainName(name) ? name : name.replace(/\W/g, '_').concat('_'), properties, classes: [...classes] };
  }
  if (!isPlainName(name)) {
    throw new ValidationError(
      `Spark cannot open a SQL catalog called "${name}", as it must use that name too. Run "icecore serve", and give Spark that.`,
    );
  }
  classes.add(kind === 'sqlite' ? 'org.sqlite.JDBC' : 'org.postgresql.Driver');
  const database = kind === 'sqlite' ? { uri: given.uri.replace('sqlite:///', 'jdbc:sqlite:') } : postgresql(given.uri);
  return { name, properties: { ...properties, type: 'jdbc', ...database }, classes: [...classes] };
}

function isPlainName(name: string): boolean {
  return /^[^.\s=]+$/.test(name) && name !== 'spark_catalog';
}

/** The password gets a key of its own, so that it is known for a secret. */
function postgresql(uri: string): Properties {
  const url = URL.parse(uri.replace(/^[^/]*:\/\//, 'postgresql://'));
  if (!url) throw new ValidationError("Spark needs the catalog's uri as postgresql://user:password@host/database.");
  const settings = { user: decodeURIComponent(url.username), password: decodeURIComponent(url.password) };
  const entries = [...Object.entries(settings), ...url.searchParams].filter(([, value]) => value !== '');
  return {
    uri: `jdbc:postgresql://${url.host}${url.pathname}`,
    ...Object.fromEntries(entries.map(([key, value]) => [`jdbc.${key}`, value])),
  };
}

export function sparkSettings({ name, properties }: JavaCatalog): Record<string, string> {
  const prefix = `spark.sql.catalog.${name}`;
  return {
    [prefix]: 'org.apache.iceberg.spark.SparkCatalog',
    ...Object.fromEntries(Object.entries(properties).map(([key, value]) => [`${prefix}.${key}`, value])),
    'spark.sql.defaultCatalog': name,
  };
}
