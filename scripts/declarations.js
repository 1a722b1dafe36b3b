// Writes dist/types/: the declarations that the package's entry points reach. The others would make a consumer's
// compiler need Node's types, and those of our dependencies.
import { spawnSync } from 'node:child_process';
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { declarationFile, INLINE_IMPORT, moduleOf, withoutComments } from './declaration-file.js';

const TSC = join(dirname(createRequire(import.meta.url).resolve('typescript/package.json')), 'bin/tsc');
/** What the declarations use beyond ES2022, so that a consumer need not name it. */
const LIBRARIES = '/// <reference lib="esnext.disposable" />';

export function writeDeclarations(root) {
  const { status } = spawnSync(process.execPath, [TSC], { cwd: root, stdio: ['ignore', 2, 2] });
  if (status !== 0) process.exit(status ?? 1);

  const { exports } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
  const entries = Object.values(exports).flatMap(({ types }) => (types ? [join(root, types)] : []));
  const reached = reachedFrom(entries);
  rmSync(join(root, 'dist/types'), { recursive: true });
  for (const [file, names] of reached) {
    const lines = [...(entries.includes(file) ? [LIBRARIES] : []), ...statementsOf(file, names), 'export {};\n'];
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, lines.join('\n'));
  }
}

/** The names that are needed, by file. */
function reachedFrom(entries) {
  const reached = new Map();
  function reach(file, name) {
    const names = reached.get(file) ?? new Set();
    if (names.has(name)) return;
    reached.set(file, names.add(name));
    const { declarations, links } = moduleOf(file);
    const link = links.get(name);
    if (link?.path?.startsWith('.')) reach(declarationFile(file, link.path), link.original);
    const code = withoutComments(declarations.get(name)?.join('\n') ?? '');
    for (const [, path, other] of code.matchAll(INLINE_IMPORT)) reach(declarationFile(file, path), other);
    for (const word of code.match(/[\w$]+/g) ?? []) reach(file, word);
  }
  for (const file of entries) for (const name of moduleOf(file).links.keys()) reach(file, name);
  return reached;
}

function statementsOf(file, names) {
  const { declarations, links } = moduleOf(file);
  const needed = (entries) => [...entries].filter(([name]) => names.has(name));
  const linking = needed(links).flatMap(([name, { path, original, isExported, isValue }]) => {
    const type = isValue ? '' : 'type ';
    const imported = `import ${type}{ ${original === name ? name : `${original} as ${name}`} } from '${path}';`;
    return [...(path ? [imported] : []), ...(isExported ? [`export ${type}{ ${name} };`] : [])];
  });
  return [...linking, ...needed(declarations).flatMap(([, statements]) => statements)];
}
