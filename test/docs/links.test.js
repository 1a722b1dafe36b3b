import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import * as icecore from 'icecore';
import { expect, test } from 'vitest';
import { pages, readPage, root } from './pages.js';

const anchorOf = (heading) =>
  heading
    .toLowerCase()
    .replace(/[^\p{L}\p{N} _-]/gu, '')
    .replaceAll(' ', '-');

function resolves(from, link) {
  const [file, anchor] = link.split('#');
  const path = file ? join(dirname(from), file) : from;
  if (!existsSync(join(root, path))) return false;
  return !anchor || [...readPage(path).prose.matchAll(/^#+ (.+)$/gm)].some(([, text]) => anchorOf(text) === anchor);
}

test('relative links lead to a file, and to a heading in it', () => {
  const links = pages.flatMap(({ path, prose }) =>
    [...prose.replace(/`[^`\n]*`/g, '').matchAll(/\]\((?!\w+:)([^)\s]+)\)/g)].map(([, link]) => [path, link]),
  );
  expect(links.length).toBeGreaterThan(50);
  expect(links.filter(([path, link]) => !resolves(path, link))).toEqual([]);
});

test('the page of errors gives each class with its code', () => {
  const listed = [...readPage('docs/errors.md').prose.matchAll(/^\| `(\w+)` +\| `(\w+)`/gm)];
  const classes = Object.entries(icecore).filter(([name]) => name.endsWith('Error'));
  expect(Object.fromEntries(listed.map(([, name, code]) => [name, code]))).toEqual(
    Object.fromEntries(classes.map(([name, Class]) => [name, new Class('').code])),
  );
});
