import { defineConfig } from 'vitest/config';

/** Shared with the interop suite. Tests run the built package as Node loads it, so that workers are real. */
export const shared = {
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
};

export default defineConfig({
  test: { ...shared, include: ['test/**/*.test.js'], exclude: ['test/interop/**'], maxWorkers: 2 },
});
