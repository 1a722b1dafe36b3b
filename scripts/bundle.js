// Bundles src/ twice: into dist/node/ for Node, Bun and Deno, and into dist/web/ for Workers and browsers.
// `#platform` is settled here. Whatever is imported dynamically becomes a chunk that loads on first use.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'rolldown';

export async function bundle(root) {
  const { dependencies } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
  const isDependency = (id) => Object.keys(dependencies).some((name) => id === name || id.startsWith(`${name}/`));
  const options = (platform, input, { external = () => false, ...output }) => ({
    cwd: root,
    input,
    platform,
    tsconfig: 'tsconfig.json',
    external: (id) => isDependency(id) || id === '#explorer' || external(id),
    preserveEntrySignatures: 'allow-extension',
    output: {
      dir: 'dist',
      // Less text is parsed sooner. Top-level names stay, as users see them in stack traces and on classes.
      minify: { compress: false, mangle: { toplevel: false } },
      ...output,
    },
  });

  const node = {
    'node/index': 'src/index.ts',
    'node/sql': 'src/apps/sql/index.ts',
    'node/ingest': 'src/apps/ingest/index.ts',
    'node/server': 'src/apps/server/index.ts',
    'node/program': 'src/apps/cli/program.ts',
    'cli/main': 'src/apps/cli/main.ts',
  };
  const web = {
    'web/index': 'src/index.ts',
    'web/sql': 'src/apps/sql/web.ts',
    'web/ingest': 'src/apps/ingest/web.ts',
    'web/server': 'src/apps/server/web.ts',
  };
  // The user's bundler chooses the form of the WebAssembly.
  const isWasm = (id) => /^#(kernels|wasm\/)/.test(id);
  await build([
    options('node', node, { chunkFileNames: 'node/[name]-[hash].js', codeSplitting: coreTogether(root) }),
    // A worker thread shares no module with its parent, and starts sooner from a file of its own.
    options(
      'node',
      { 'node/parquet-worker': 'src/formats/parquet/workers/parquet-worker.ts' },
      { chunkFileNames: 'node/worker-[name]-[hash].js' },
    ),
    options('browser', web, {
      external: isWasm,
      chunkFileNames: 'web/[name]-[hash].js',
      codeSplitting: coreTogether(root),
    }),
  ]);
}

/** Finding and linking many small files takes longer than running them, so what every program loads is one chunk. */
function coreTogether(root) {
  let core;
  function staticImports(id, graph, found = new Set()) {
    found.add(id);
    for (const next of graph.getModuleInfo(id)?.importedIds ?? [])
      if (!found.has(next)) staticImports(next, graph, found);
    return found;
  }
  const name = (id, graph) => {
    core ??= staticImports(join(root, 'src/index.ts'), graph);
    return core.has(id) ? 'core' : null;
  };
  return { groups: [{ name, debugName: 'core', includeDependenciesRecursively: false }] };
}
