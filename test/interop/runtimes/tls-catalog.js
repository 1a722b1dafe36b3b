import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { dirname, join } from 'node:path';
import { run } from '../support/install.js';
import { TOOLS } from './tools.js';

/** A REST catalog with only a configuration, under a private authority. `properties` hold a client's certificate, which it demands. */
export async function startTlsCatalog(folder) {
  const openssl = join(dirname(await TOOLS.node24()), 'openssl');
  const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -days 1'.split(' ');
  const issue = (name, ...flags) =>
    run(openssl, [...request, '-subj', `/CN=${name}`, '-keyout', `${name}.key`, '-out', `${name}.pem`, ...flags], {
      cwd: folder,
    });
  const signed = ['-CA', 'ca.pem', '-CAkey', 'ca.key', '-addext', 'basicConstraints=CA:FALSE'];
  await issue('ca');
  await issue('server', ...signed, '-addext', 'subjectAltName=IP:127.0.0.1');
  await issue('client', ...signed);

  const read = (name) => readFileSync(join(folder, name));
  const options = { ca: read('ca.pem'), cert: read('server.pem'), key: read('server.key'), requestCert: true };
  const server = createServer(options, (_request, response) => response.end('{"defaults":{},"overrides":{}}'));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    properties: {
      uri: `https://127.0.0.1:${server.address().port}`,
      'ssl.cabundle': join(folder, 'ca.pem'),
      'ssl.client.cert': join(folder, 'client.pem'),
      'ssl.client.key': join(folder, 'client.key'),
    },
    stop: () => server.close().closeAllConnections(),
  };
}
