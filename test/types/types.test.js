import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';

test('row types follow the schema and the options, in a consumer that is only `strict`', () => {
  const [tsc, file] = ['../../node_modules/typescript/bin/tsc', 'row-types.ts'].map((path) =>
    fileURLToPath(new URL(path, import.meta.url)),
  );
  const options = [
    '--ignoreConfig',
    '--noEmit',
    '--strict',
    '--skipLibCheck',
    '--module',
    'nodenext',
    '--target',
    'es2022',
    '--types',
    'node',
  ];
  const { status, stdout } = spawnSync(process.execPath, [tsc, ...options, file], { encoding: 'utf8' });
  expect({ status, stdout }).toEqual({ status: 0, stdout: '' });
});
