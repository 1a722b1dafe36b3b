import { afterAll, afterEach, beforeAll, beforeEach, vi } from 'vitest';
import { openFileIO } from '../../src/storage/open-file-io.js';
import { startFaultProxy } from '../support/fault-proxy.js';

/** Every store, at one server that gives scripted answers, with none of this machine's own AWS settings. */
export function scriptedStore() {
  const at = {
    answer: (fault) => at.server.inject({ status: 200, body: '', ...fault }),
    answerAll: (fault) => at.answer({ times: Number.POSITIVE_INFINITY, headers: { etag: '"e"' }, ...fault }),
    sent: (name) => at.server.requests.map(({ headers }) => headers[name]),
    properties: (more) => ({
      's3.endpoint': at.server.url,
      's3.region': 'us-east-1',
      's3.retry.min-wait-ms': '1',
      's3.multipart.part-size-bytes': String(5 * 2 ** 20),
      'client.access-key-id': 'own',
      'client.secret-access-key': 'made-up',
      'gcs.service.host': at.server.url,
      'adls.account-host': `${at.server.url}/account`,
      'adls.anon': 'true',
      ...more,
    }),
    open: (more, options) => openFileIO(at.properties(more), options),
  };
  beforeAll(async () => {
    at.server = await startFaultProxy();
  });
  beforeEach(() => {
    for (const name of Object.keys(process.env)) if (name.startsWith('AWS_')) vi.stubEnv(name, undefined);
    vi.stubEnv('AWS_EC2_METADATA_DISABLED', 'true').stubEnv('AWS_ENDPOINT_URL', at.server.url);
    vi.stubEnv('METADATA_SERVER_DETECTION', 'none');
    vi.stubEnv('AWS_CONFIG_FILE', 'no-such-file').stubEnv('AWS_SHARED_CREDENTIALS_FILE', 'no-such-file');
  });
  afterEach(() => {
    at.server.reset();
    vi.unstubAllEnvs().useRealTimers();
  });
  afterAll(() => at.server.stop());
  return at;
}
