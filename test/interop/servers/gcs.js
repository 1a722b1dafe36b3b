import { join } from 'node:path';
import { answers, freePorts, launch, scratchFolder } from './launch.js';
import { PROGRAMS } from './programs.js';

/** An emulator of Google Cloud Storage, with the bucket `warehouse`. It checks no tokens. */
export async function startGcs() {
  const bin = await PROGRAMS.gcs();
  const [port] = await freePorts(1);
  const endpoint = `http://127.0.0.1:${port}`;
  const args = ['start', '-H', '127.0.0.1', '--port', String(port), '--in-memory', '--default-bucket', 'warehouse'];
  const stop = await launch(join(bin, 'gcp-storage-emulator'), args, {
    folder: scratchFolder('gcs'),
    ready: () => answers(endpoint),
  });
  const properties = { 'gcs.service.host': endpoint, 'gcs.oauth2.token': 'made-up-token' };
  return { properties, warehouse: 'gs://warehouse', stop };
}
