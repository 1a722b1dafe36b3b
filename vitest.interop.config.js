import { defineConfig } from 'vitest/config';
import { shared } from './vitest.config.js';

export default defineConfig({
  test: {
    ...shared,
    include: ['test/interop/**/*.test.js'],
    globalSetup: 'test/interop/support/global-setup.js',
    fileParallelism: false,
    // Whichever test first uses Spark or a server also waits for it to start.
    testTimeout: 280_000,
    hookTimeout: 280_000,
  },
});
