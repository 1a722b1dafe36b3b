// Makes the explorer's files one module, which `#explorer` names.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

export function embedExplorer(root) {
  const folder = join(root, 'assets/explorer');
  const files = readdirSync(folder).map((name) => [name, readFileSync(join(folder, name), 'utf8')]);
  writeFileSync(join(root, 'dist/explorer.js'), `export default ${JSON.stringify(Object.fromEntries(files))};\n`);
}
