// Iceberg's REST compatibility kit, unchanged, against `icecore serve`.
import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { startServer } from '../support/serve.js';
import { run } from './support/install.js';
import { javaHome, restKitJars } from './support/java.js';

const SUITES = ['RESTCompatibilityKitCatalogTests', 'RESTCompatibilityKitViewCatalogTests'];
/** The kit asks for locations under /tmp, so that is the warehouse, and these are its namespaces' folders. */
const FOLDERS = ['a', 'newdb', 'ns', 'ns1', 'ns2', 'ns_1', 'ns_2', 'other_ns'].map((name) => join('/tmp', name));

test('the compatibility kit passes', async () => {
  const jars = await restKitJars();
  const scratch = mkdtempSync('/tmp/icecore-kit-');
  const made = [scratch, ...FOLDERS.filter((folder) => !existsSync(folder))];
  const server = await startServer(['--warehouse', '/tmp', '--uri', 'sqlite:///catalog.db', '--quiet'], {
    cwd: scratch,
  });
  onTestFinished(async () => {
    await server.stop();
    for (const folder of made) rmSync(folder, { recursive: true, force: true });
  });

  const { stdout } = await run(join(await javaHome(), 'bin/java'), [
    ...['-XX:TieredStopAtLevel=1', '-XX:+UseSerialGC', `-Djava.io.tmpdir=${scratch}`, '-cp', join(jars, '*')],
    ...[`-Duri=${server.url}`, `-Dtoken=${server.token}`, '-Drck.requires-namespace-create=true'],
    ...['org.junit.platform.console.ConsoleLauncher', 'execute', '--config=rck.local=false', '--disable-ansi-colors'],
    ...SUITES.map((suite) => `--select-class=org.apache.iceberg.rest.${suite}`),
  ]);
  const counts = Object.fromEntries([...stdout.matchAll(/(\d+) tests (\w+)/g)].map(([, n, kind]) => [kind, Number(n)]));
  console.log(
    stdout
      .split('\n')
      .filter((line) => /\[[AS]\]|[■↷]/.test(line))
      .join('\n'),
  );
  // The kit itself leaves out the tests of features that a REST catalog need not have.
  expect(counts).toMatchObject({ found: 157, successful: 145, aborted: 11, skipped: 1, failed: 0 });
  expect((await server.stop()).stderr).toBe('');
});
