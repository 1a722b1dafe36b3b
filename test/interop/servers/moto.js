import { join } from 'node:path';
import { answers, freePorts, launch, scratchFolder } from './launch.js';
import { PROGRAMS } from './programs.js';

/** moto, as Glue, STS and an S3 with the bucket `warehouse`. It checks no signatures. */
export async function startMoto() {
  const bin = await PROGRAMS.moto();
  const [port] = await freePorts(1);
  const endpoint = `http://127.0.0.1:${port}`;
  const stop = await launch(join(bin, 'moto_server'), ['-H', '127.0.0.1', '-p', String(port)], {
    folder: scratchFolder('moto'),
    env: { ...process.env, AWS_EC2_METADATA_DISABLED: 'true' },
    async ready() {
      await answers(`${endpoint}/moto-api/`);
      const response = await fetch(`${endpoint}/warehouse`, { method: 'PUT' });
      if (!response.ok) throw new Error(`No bucket was made: ${await response.text()}`);
    },
  });
  const properties = {
    'glue.endpoint': endpoint,
    's3.endpoint': endpoint,
    'client.region': 'us-east-1',
    'client.access-key-id': 'made-up-access-key',
    'client.secret-access-key': 'made-up-secret-key',
  };
  return { properties, warehouse: 's3://warehouse', stop };
}
