// A folder imports only from the tiers before its own or, without cycles, from its own tier.
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative, sep } from 'node:path';
import { fileURLToPath } from 'node:url';

const TIERS = [
  ['support', 'platform'],
  ['spec', 'storage', 'columns'],
  ['formats', 'expressions', 'manifests'],
  ['scan', 'write', 'commit'],
  ['operations', 'history', 'inspect', 'maintenance'],
  ['table'],
  ['catalog'],
  ['ingest', 'sql', 'server', 'spark', 'cli', 'index.ts'],
];

const source = fileURLToPath(new URL('../src', import.meta.url));
const folderOf = (path) => path.split(sep)[0].replace(/\.js$/, '.ts');
const tierOf = (folder) => TIERS.findIndex((tier) => tier.includes(folder));
const problems = [];
const imports = new Map();

for (const file of readdirSync(source, { recursive: true }).filter((path) => path.endsWith('.ts'))) {
  const from = folderOf(file);
  if (tierOf(from) < 0) problems.push(`${file}: "${from}" is in no tier`);
  for (const [, path] of readFileSync(join(source, file), 'utf8').matchAll(/(?:from |import\()'(\.[^']+)'/g)) {
    const to = folderOf(relative(source, join(source, dirname(file), path)));
    if (to === from) continue;
    if (tierOf(to) > tierOf(from)) problems.push(`${file} imports from ${to}, a later tier`);
    imports.set(from, (imports.get(from) ?? new Set()).add(to));
  }
}

function findCycle(path) {
  for (const next of imports.get(path.at(-1)) ?? []) {
    if (tierOf(next) !== tierOf(path[0])) continue;
    const cycle = next === path[0] ? [...path, next] : !path.includes(next) && findCycle([...path, next]);
    if (cycle) return cycle;
  }
}
for (const folder of imports.keys()) {
  const cycle = findCycle([folder]);
  if (cycle) problems.push(`import cycle: ${cycle.join(' > ')}`);
}

for (const problem of problems) console.error(problem);
process.exit(problems.length ? 1 : 0);
