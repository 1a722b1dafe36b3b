import { join } from 'node:path';
import { BlobServiceClient, StorageSharedKeyCredential } from '@azure/storage-blob';
import { answers, freePorts, launch, scratchFolder } from './launch.js';
import { PROGRAMS } from './programs.js';

const ACCOUNT = 'tester';
const KEY = Buffer.from('a made-up account key').toString('base64');

/** Azurite's blob service, with the container `warehouse`. */
export async function startAzurite() {
  const main = join(await PROGRAMS.azurite(), 'azurite-blob');
  const [port] = await freePorts(1);
  const endpoint = `http://127.0.0.1:${port}/${ACCOUNT}`;
  const flags = ['--disableTelemetry', '--inMemoryPersistence', '--skipApiVersionCheck', '--silent'];
  const stop = await launch(process.execPath, [main, '--blobHost', '127.0.0.1', '--blobPort', `${port}`, ...flags], {
    folder: scratchFolder('azurite'),
    env: { ...process.env, AZURITE_ACCOUNTS: `${ACCOUNT}:${KEY}` },
    async ready() {
      await answers(endpoint);
      await new BlobServiceClient(endpoint, new StorageSharedKeyCredential(ACCOUNT, KEY)).createContainer('warehouse');
    },
  });
  const properties = {
    'adls.account-name': ACCOUNT,
    'adls.account-key': KEY,
    'adls.blob-storage-authority': `127.0.0.1:${port}`,
    'adls.blob-storage-scheme': 'http',
  };
  return { properties, warehouse: `abfss://warehouse@${ACCOUNT}.dfs.core.windows.net`, stop };
}
