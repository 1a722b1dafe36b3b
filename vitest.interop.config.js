import { configured } from './vitest.config.js';

export default configured({
  include: ['test/interop/**/*.test.js'],
  globalSetup: 'test/interop/support/global-setup.js',
  fileParallelism: false,
  // Whichever test first uses Spark or a server also waits for it to start.
  testTimeout: 280_000,
  hookTimeout: 280_000,
});
