// Does the suite's slow downloads ahead of it. Needs neither node_modules nor a build.
import { PROGRAMS } from '../servers/programs.js';
import { pythonEnvironment } from './install.js';
import { restKitJars, sparkJars } from './java.js';

async function servers() {
  for (const install of Object.values(PROGRAMS)) await install();
}

await Promise.all([servers(), pythonEnvironment('python', new URL('requirements.txt', import.meta.url)), sparkJars()]);
await restKitJars();
