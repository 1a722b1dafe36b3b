// Does the suite's slow downloads ahead of it. Needs neither node_modules nor a build.
import { pythonEnvironment } from './install.js';
import { sparkJars } from './java.js';

await Promise.all([pythonEnvironment('python', new URL('requirements.txt', import.meta.url)), sparkJars()]);
