import { execFile } from 'node:child_process';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { CreateBucketCommand, DeleteObjectCommand, PutObjectCommand, S3Client } from '@aws-sdk/client-s3';
import { answers, freePorts, launch, scratchFolder } from './launch.js';
import { PROGRAMS } from './programs.js';

const ACCESS_KEY = 'made-up-access-key';
const SECRET_KEY = 'made-up-secret-key';
const REGION = 'us-east-1';
const PORTS = ['master', 'volume', 'filer', 's3'].flatMap((part) => [`${part}.port`, `${part}.port.grpc`]);

/**
 * SeaweedFS: an S3 store with the bucket `warehouse`, and an Iceberg REST catalog over the table bucket `lake`.
 * `properties` are those of the store; `restProperties` add the catalog's.
 */
export async function startSeaweed() {
  const weed = join(await PROGRAMS.seaweed(), 'weed');
  const folder = scratchFolder('seaweed');
  const [restPort, ...numbers] = await freePorts(PORTS.length + 1);
  const port = Object.fromEntries(PORTS.map((name, index) => [name, numbers[index]]));
  const endpoint = `http://127.0.0.1:${port['s3.port']}`;
  const uri = `http://127.0.0.1:${restPort}`;
  const identity = {
    name: 'tester',
    credentials: [{ accessKey: ACCESS_KEY, secretKey: SECRET_KEY }],
    actions: ['Admin', 'Read', 'Write', 'List', 'Tagging'],
  };
  writeFileSync(join(folder, 's3.json'), JSON.stringify({ identities: [identity] }));
  const credentials = { accessKeyId: ACCESS_KEY, secretAccessKey: SECRET_KEY };
  const client = new S3Client({ endpoint, region: REGION, credentials, forcePathStyle: true, maxAttempts: 1 });

  async function ready() {
    await answers(uri);
    await client.send(new CreateBucketCommand({ Bucket: 'warehouse' })).catch((error) => {
      if (!error.name.startsWith('BucketAlready')) throw error;
    });
    // The first write makes a volume; the second waits while the master warms up, so that no test has to.
    for (const Body of ['1', '2']) await client.send(new PutObjectCommand({ Bucket: 'warehouse', Key: 'ready', Body }));
    await client.send(new DeleteObjectCommand({ Bucket: 'warehouse', Key: 'ready' }));
    const master = `-master=127.0.0.1:${port['master.port']}.${port['master.port.grpc']}`;
    const filer = `-filer=127.0.0.1:${port['filer.port']}.${port['filer.port.grpc']}`;
    const shell = promisify(execFile)(weed, ['shell', master, filer], { cwd: folder, timeout: 30_000 });
    shell.child.stdin.end('s3tables.bucket -create -name lake -account 000000000000\n');
    const { stdout, stderr } = await shell;
    if (!stdout.includes('bucket/lake')) throw new Error(`No table bucket was made: ${stdout}${stderr}`);
  }

  const args = [
    ...['server', '-s3', `-dir=${folder}`, '-ip=127.0.0.1', '-ip.bind=127.0.0.1', '-master.telemetry=false'],
    ...['-s3.config=s3.json', `-s3.port.iceberg=${restPort}`, '-master.peers=none'],
    ...['-master.volumeSizeLimitMB=256', '-volume.max=100', '-volume.minFreeSpace=0'],
    ...PORTS.map((name) => `-${name}=${port[name]}`),
  ];
  // One volume to a bucket is enough.
  const env = { ...process.env, WEED_MASTER_VOLUME_GROWTH_COPY_1: '1' };
  const end = await launch(weed, args, { folder, ready, env }).finally(() => client.destroy());
  async function stop() {
    await end();
    // It puts a socket for each port here, whatever its folder.
    for (const name of PORTS)
      rmSync(`/tmp/seaweedfs-${name.replace('.port', '').replace('.', '-')}-${port[name]}.sock`, { force: true });
  }
  const properties = {
    's3.endpoint': endpoint,
    's3.region': REGION,
    's3.access-key-id': ACCESS_KEY,
    's3.secret-access-key': SECRET_KEY,
  };
  const restProperties = {
    ...properties,
    uri,
    warehouse: 's3://lake',
    prefix: 'lake',
    'rest.sigv4-enabled': 'true',
    'rest.signing-name': 's3',
    'rest.signing-region': REGION,
    'client.region': REGION,
    'client.access-key-id': ACCESS_KEY,
    'client.secret-access-key': SECRET_KEY,
  };
  return { properties, restProperties, warehouse: 's3://warehouse', stop };
}
