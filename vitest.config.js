import { defineConfig } from 'vitest/config';
import { ENTRY_POINTS, inRoot, withBuiltWorker } from './test/support/source.js';

const fromSource = {
  name: 'from-source',
  enforce: 'pre',
  resolveId(id, importer) {
    if (Object.hasOwn(ENTRY_POINTS, id)) return ENTRY_POINTS[id];
    // Vite tries `.ts` for `.js` only in imports from TypeScript.
    if (/^\.[./]*\/src\/.*\.js$/.test(id)) return this.resolve(id.replace(/\.js$/, '.ts'), importer);
  },
  transform: (code, id) => (id.endsWith('/platform/node/threads.ts') ? withBuiltWorker(code) : undefined),
};

/** Also for the interop suite. */
export function configured(test) {
  return defineConfig({
    root: inRoot(''),
    plugins: [fromSource],
    test: {
      server: { deps: { external: [/\/dist\//] } },
      testTimeout: 120_000,
      hookTimeout: 120_000,
      env: {
        // Nothing may depend on the zone, so the tests run in an awkward one.
        TZ: 'America/St_Johns',
        AWS_EC2_METADATA_DISABLED: 'true',
        METADATA_SERVER_DETECTION: 'none',
        AZURE_TOKEN_CREDENTIALS: 'EnvironmentCredential',
        SPARK_LOCAL_IP: '127.0.0.1',
      },
      ...test,
    },
  });
}

export default configured({ include: ['test/**/*.test.js'], exclude: ['test/interop/**'], maxWorkers: 2 });
