// Test files run in processes of their own. This server lets them share one Spark, started when the first asks for it.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { parseJson } from '../../support/exact-json.js';

export default async function setup() {
  // The server runs the code that it is sent, so only this run's processes may know the path.
  const path = `/${randomUUID()}`;
  let spark;

  const server = createServer(async (request, response) => {
    response.setHeader('connection', 'close');
    if (request.url !== path) return response.writeHead(404).end();
    try {
      const { code, variables } = parseJson(await text(request));
      spark ??= import('./spark.js').then(({ OwnSpark }) => new OwnSpark());
      response.end(await (await spark).runToJson(code, variables));
    } catch (error) {
      response.writeHead(500).end(error.message);
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  process.env.ICECORE_TEST_SPARK_URL = `http://127.0.0.1:${server.address().port}${path}`;

  return async () => {
    server.close();
    await (await spark)?.close();
  };
}
