import { ownValue } from '../../../support/options.js';
import { HttpError } from '../http-errors.js';

const MEDIA_TYPES: Record<string, string> = {
  '.html': 'text/html',
  '.js': 'text/javascript',
  '.css': 'text/css',
  '.svg': 'image/svg+xml',
};

/** With no trusted type allowed, the browser itself refuses to turn any string into markup or code. */
const POLICY = [
  "default-src 'none'",
  ...['script', 'style', 'img', 'connect'].map((kind) => `${kind}-src 'self'`),
  ...['base-uri', 'form-action', 'frame-ancestors', 'trusted-types'].map((directive) => `${directive} 'none'`),
  "require-trusted-types-for 'script'",
].join('; ');

/** The build embeds the files, so that they are there in a bundle and in a Worker too. */
export async function assetResponse(name: string): Promise<Response> {
  const type = ownValue(MEDIA_TYPES, name.slice(name.lastIndexOf('.')));
  const text = ownValue((await import('#explorer')).default, name);
  if (!type || text === undefined) {
    throw new HttpError(404, 'NotFoundException', 'The explorer has no such file. Its page is at /.');
  }
  return new Response(text, {
    headers: { 'content-type': `${type}; charset=utf-8`, 'content-security-policy': POLICY },
  });
}
