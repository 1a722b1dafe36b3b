import { mapConcurrently } from '../../support/concurrency.js';
import type { Properties } from '../file-io.js';
import { propertiesUnder } from '../store-properties.js';
import { base64Md5 } from './digests.js';
import { RequestFailure, unlessMissing } from './request-failure.js';
import type { S3Client, S3Request } from './s3-client.js';
import { childOf, childrenOf, requiredText, textElement, textOf, xmlAnswer } from './xml.js';

export async function deleteObjects(client: S3Client, properties: Properties, keys: readonly string[]): Promise<void> {
  const tags = propertiesUnder(properties, 's3.delete.tags.');
  if (tags.length > 0) await mapConcurrently(keys, 8, (key) => addTags(client, key, tags).catch(unlessMissing));
  if (keys.length === 1) {
    await client({ method: 'DELETE', key: keys[0] }).catch(unlessMissing);
    return;
  }
  const objects = keys.map((key) => `<Object>${textElement('Key', key)}</Object>`).join('');
  const request = { method: 'POST', query: { delete: '' }, ...xmlBody('Delete', `${objects}<Quiet>true</Quiet>`) };
  const result = xmlAnswer(await client(request), /^Delete/);
  const failed = childrenOf(result, 'Error').filter((error) => textOf(error, 'Code') !== 'NoSuchKey');
  if (failed.length === 0) return;
  const code = textOf(failed[0], 'Code');
  const status = /^(InternalError|SlowDown|ServiceUnavailable)$/.test(code ?? '') ? 503 : 403;
  const message = `${failed.length} were not deleted, among them ${textOf(failed[0], 'Key')} (${code})`;
  throw new RequestFailure(message, { status, code });
}

/** A versioned bucket's lifecycle rules find deleted files by these. The object's other tags stay. */
async function addTags(client: S3Client, key: string, added: readonly [string, string][]): Promise<void> {
  const query = { tagging: '' };
  const before = xmlAnswer(await client({ method: 'GET', key, query }), /Tagging/);
  const tags = new Map<string, string>();
  for (const tag of childrenOf(childOf(before, 'TagSet'), 'Tag')) {
    tags.set(requiredText(tag, 'Key'), textOf(tag, 'Value') ?? '');
  }
  for (const [name, value] of added) tags.set(name, value);
  const set = [...tags].map(([name, value]) => `<Tag>${textElement('Key', name)}${textElement('Value', value)}</Tag>`);
  await client({ method: 'PUT', key, query, ...xmlBody('Tagging', `<TagSet>${set.join('')}</TagSet>`) });
}

/** With the checksum that S3 demands of some documents. Compatible stores know MD5 best. */
export function xmlBody(root: string, content: string): Pick<S3Request, 'headers' | 'body'> {
  const body = `<?xml version="1.0" encoding="UTF-8"?><${root} xmlns="http://s3.amazonaws.com/doc/2006-03-01/">${content}</${root}>`;
  return { headers: { 'content-type': 'application/xml', 'content-md5': base64Md5(body) }, body };
}
