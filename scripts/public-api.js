// Lists everything that users can rely on, from the build. Run as a program, it renews docs/api.txt.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { buildProgram } from '../dist/node/program.js';
import { declarationFile, INLINE_IMPORT, moduleOf, withoutComments } from './declaration-file.js';

const root = fileURLToPath(new URL('..', import.meta.url));
export const LISTING = join(root, 'docs/api.txt');

function bare(statement) {
  return withoutComments(statement)
    .replace(/^ *#private;\n/gm, '')
    .replace(/^(export )?(declare )?/, '');
}

/** Where a name is declared; `undefined` for globals, type parameters and other packages. */
function find(file, name) {
  const { declarations, links } = moduleOf(file);
  if (declarations.has(name)) return { file, name, text: declarations.get(name).map(bare).join('\n') };
  const link = links.get(name);
  return link?.path?.startsWith('.') ? find(declarationFile(file, link.path), link.original) : undefined;
}

function typesAndFunctions() {
  const { exports } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
  const seen = new Set();
  const reached = [];
  /** Only a class that is exported as a value can be constructed. */
  const take = ({ file, name, text }, isValue) => {
    seen.add(`${file} ${name}`);
    const shown = isValue ? text : text.replace(/^ {4}constructor\([\s\S]*?\);\n/m, '');
    for (const [, path, other] of shown.matchAll(INLINE_IMPORT)) reached.push(find(declarationFile(file, path), other));
    const plain = shown.replace(INLINE_IMPORT, '$2');
    const names = plain.replace(/'[^'\n]*'|"[^"\n]*"/g, '').match(/\b[A-Z][\w$]*|(?<=typeof )[\w$]+/g) ?? [];
    reached.push(...names.map((other) => find(file, other)));
    return plain;
  };

  const sections = Object.entries(exports).flatMap(([path, { types }]) => {
    if (!types) return [];
    const file = join(root, types);
    const links = [...moduleOf(file).links].sort(([a], [b]) => (a < b ? -1 : 1));
    const texts = links.map(
      ([name, { isValue }]) => `export ${isValue ? '' : '(type) '}${take(find(file, name), isValue)}`,
    );
    return [`## icecore${path.slice(1)}`, ...texts];
  });
  const unnamed = [];
  for (const found of reached) if (found && !seen.has(`${found.file} ${found.name}`)) unnamed.push(take(found, false));
  return [
    ...sections,
    '## Shapes that the above refer to. Their names cannot be imported, and may change.',
    ...unnamed.sort(),
  ];
}

function commandsOf(command, parents = []) {
  const path = [...parents, command.name()];
  const choices = ({ argChoices }) => (argChoices ? ` (${argChoices.join('|')})` : '');
  const parameters = command.registeredArguments.map((argument) => {
    const name = argument.name() + (argument.variadic ? '...' : '');
    return (argument.required ? `<${name}>` : `[${name}]`) + choices(argument);
  });
  const aliases = command.aliases().map((alias) => `    also called ${alias}`);
  const options = command.options.map((option) => `    ${option.flags}${choices(option)}`).sort();
  return [
    [[...path, ...parameters].join(' '), ...aliases, ...options].join('\n'),
    ...command.commands.flatMap((child) => commandsOf(child, path)).sort(),
  ];
}

export async function publicApi() {
  const { program } = await buildProgram([]);
  const parts = ['# The public API. Renew this file with `npm run api`.', ...typesAndFunctions()];
  return `${[...parts, '## Commands', ...commandsOf(program)].join('\n\n')}\n`;
}

if (process.argv[1] === fileURLToPath(import.meta.url)) writeFileSync(LISTING, await publicApi());
