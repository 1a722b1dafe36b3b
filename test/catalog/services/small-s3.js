import { startFaultProxy } from '../../support/fault-proxy.js';

const failure = (status, code) => ({ status, body: `<Error><Code>${code}</Code></Error>` });
const escaped = (text) => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;');
const unescaped = (text) =>
  text
    .replaceAll('&apos;', "'")
    .replaceAll('&quot;', '"')
    .replaceAll('&lt;', '<')
    .replaceAll('&gt;', '>')
    .replaceAll('&amp;', '&');

export const keysOf = (id) => ({ 's3.access-key-id': id, 's3.secret-access-key': 'made-up-secret' });

/** An S3 with one bucket, for small files. `allows` judges each request by its `keyId`, `key` and `isDelete`. */
export async function startSmallS3(allows) {
  const objects = new Map();
  const server = await startFaultProxy();

  function answer({ method, url, headers, body }) {
    const [path, search] = url.split('?');
    const query = new URLSearchParams(search);
    const key = decodeURIComponent(path).replace(/^\/bucket\/?/, '');
    const keyId = /Credential=([\w-]+)/.exec(headers.authorization ?? '')?.[1];
    const isDelete = method === 'DELETE' || query.has('delete');
    if (!allows({ keyId, key, isDelete })) return failure(403, 'AccessDenied');
    if (isDelete) {
      const named = [...String(body).matchAll(/<Key>(.*?)<\/Key>/g)].map(([, name]) => unescaped(name));
      for (const name of [key, ...named]) objects.delete(name);
      return method === 'DELETE' ? { status: 204 } : { status: 200, body: '<DeleteResult></DeleteResult>' };
    }
    if (method === 'PUT') {
      objects.set(key, { bytes: body, time: new Date() });
      return { status: 200 };
    }
    return query.has('list-type')
      ? listing(query.get('prefix') ?? '')
      : content(objects.get(key)?.bytes, headers.range);
  }

  function listing(prefix) {
    const items = [...objects]
      .filter(([key]) => key.startsWith(prefix))
      .map(
        ([key, { bytes, time }]) =>
          `<Contents><Key>${escaped(key)}</Key><Size>${bytes.length}</Size><LastModified>${time.toISOString()}</LastModified></Contents>`,
      );
    return {
      status: 200,
      body: `<ListBucketResult><IsTruncated>false</IsTruncated>${items.join('')}</ListBucketResult>`,
    };
  }

  server.inject({ times: Infinity, through: answer });
  const properties = { 's3.endpoint': server.url, 's3.region': 'us-east-1' };
  return { objects, properties, requests: server.requests, stop: server.stop };
}

function content(bytes, range) {
  if (!bytes) return failure(404, 'NoSuchKey');
  if (!range) return { status: 200, headers: { 'content-length': bytes.length }, body: bytes };
  const [, from, to] = /(\d*)-(\d*)/.exec(range);
  const start = from ? Number(from) : Math.max(0, bytes.length - Number(to));
  const body = bytes.subarray(start, from && to ? Number(to) + 1 : undefined);
  return {
    status: 206,
    headers: { 'content-range': `bytes ${start}-${start + body.length - 1}/${bytes.length}` },
    body,
  };
}
