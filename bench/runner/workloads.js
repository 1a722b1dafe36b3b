import { readdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';

const FOLDER = fileURLToPath(new URL('../workloads', import.meta.url));

/** Every `workloads/<section>/<name>.js`. */
export function loadWorkloads() {
  const files = readdirSync(FOLDER, { recursive: true }).filter((file) => file.endsWith('.js'));
  return Promise.all(
    files.sort().map(async (file) => {
      const url = pathToFileURL(join(FOLDER, file)).href;
      const { default: workload } = await import(url);
      const baseline = 'pyiceberg' in workload.sides ? 'pyiceberg' : undefined;
      return { name: basename(file, '.js'), section: dirname(file), url, baseline, ...workload };
    }),
  );
}
