import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('../..', import.meta.url));

const FENCED = /^```(\w*)\n(.*?)^```$/gms;

/** The README and each page of the manual: its `ts` blocks, and its text outside any block. */
export const pages = ['README.md', ...readdirSync(join(root, 'docs')).map((name) => `docs/${name}`)]
  .filter((path) => path.endsWith('.md'))
  .map(readPage);

export function readPage(path) {
  const text = readFileSync(join(root, path), 'utf8');
  const blocks = [...text.matchAll(FENCED)].filter(([, language]) => language === 'ts').map(([, , code]) => code);
  return { path, blocks, prose: text.replace(FENCED, '') };
}
