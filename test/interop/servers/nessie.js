import { dirname, join } from 'node:path';
import { condaEnvironment } from '../support/install.js';
import { mavenJar } from '../support/java.js';
import { freePorts, launch, scratchFolder } from './launch.js';

/** No runnable jar of 0.110 could be had through Maven. */
const VERSION = '0.99.0';

async function nessieJar() {
  const folder = dirname(await mavenJar(`org.projectnessie.nessie:nessie-quarkus:${VERSION}:jar:runner`));
  return join(folder, `nessie-quarkus-${VERSION}-runner.jar`);
}

/** Nessie over an S3 store. Its clients get no keys: it signs their requests. */
export async function startNessie(store) {
  const jar = await nessieJar();
  const java = join(await condaEnvironment('java-21', ['openjdk=21']), 'lib/jvm/bin/java');
  const [port, managementPort] = await freePorts(2);
  const uri = `http://127.0.0.1:${port}/iceberg/main`;
  const s3 = 'nessie.catalog.service.s3.default-options';
  const settings = {
    'quarkus.http.host': '127.0.0.1',
    'quarkus.http.port': port,
    'quarkus.management.host': '127.0.0.1',
    'quarkus.management.port': managementPort,
    'quarkus.otel.sdk.disabled': true,
    'nessie.catalog.default-warehouse': 'lake',
    'nessie.catalog.warehouses.lake.location': `${store.warehouse}/nessie`,
    [`${s3}.endpoint`]: store.properties['s3.endpoint'],
    [`${s3}.region`]: store.properties['s3.region'],
    [`${s3}.path-style-access`]: true,
    [`${s3}.access-key`]: 'urn:nessie-secret:quarkus:store-keys',
    'store-keys.name': store.properties['s3.access-key-id'],
    'store-keys.secret': store.properties['s3.secret-access-key'],
  };
  const flags = Object.entries(settings).map(([key, value]) => `-D${key}=${value}`);
  const stop = await launch(java, ['-XX:TieredStopAtLevel=1', '-XX:+UseSerialGC', '-Xmx1g', ...flags, '-jar', jar], {
    folder: scratchFolder('nessie'),
    env: { ...process.env, AWS_EC2_METADATA_DISABLED: 'true' },
    async ready() {
      const response = await fetch(`${uri}/v1/config`);
      const text = await response.text();
      if (!response.ok) throw new Error(text);
    },
  });
  return { properties: { uri, 'view-endpoints-supported': 'true' }, stop };
}
