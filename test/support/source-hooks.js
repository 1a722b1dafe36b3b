// Lets plain Node import src/.
import { readFile } from 'node:fs/promises';
import { pathToFileURL } from 'node:url';
import { transformSync } from 'rolldown/utils';
import { ENTRY_POINTS, inRoot, withBuiltWorker } from './source.js';

const SOURCE = pathToFileURL(inRoot('src/')).href;

export function resolve(specifier, context, next) {
  if (Object.hasOwn(ENTRY_POINTS, specifier)) return next(pathToFileURL(ENTRY_POINTS[specifier]).href, context);
  const url = /^(\.|file:)/.test(specifier) ? new URL(specifier, context.parentURL).href : '';
  return next(url.startsWith(SOURCE) ? url.replace(/\.js$/, '.ts') : specifier, context);
}

export async function load(url, context, next) {
  if (!url.startsWith(SOURCE)) return next(url, context);
  const { code } = transformSync(url, await readFile(new URL(url), 'utf8'), { tsconfig: false });
  return { format: 'module', source: withBuiltWorker(code), shortCircuit: true };
}
