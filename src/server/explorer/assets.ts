import { readdir, readFile } from 'node:fs/promises';
import { extname } from 'node:path';
import { HttpError } from '../http-errors.js';

const FOLDER = new URL('../../../assets/explorer/', import.meta.url);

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

/** Only a name that the folder lists is read. */
export async function assetResponse(name: string): Promise<Response> {
  const type = MEDIA_TYPES[extname(name)];
  if (!type || !(await readdir(FOLDER)).includes(name)) {
    throw new HttpError(404, 'NotFoundException', 'The explorer has no such file. Its page is at /.');
  }
  return new Response(await readFile(new URL(name, FOLDER), 'utf8'), {
    headers: { 'content-type': `${type}; charset=utf-8`, 'content-security-policy': POLICY },
  });
}
