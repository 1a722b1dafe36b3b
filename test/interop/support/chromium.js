// Debian's Chromium: the one on this machine, or else installed with apt.
import { existsSync } from 'node:fs';
import { run } from './install.js';

export async function chromiumPath() {
  const given = process.env.ICECORE_TEST_CHROMIUM;
  if (given) return given;
  if (!existsSync('/usr/bin/chromium')) {
    const env = { ...process.env, DEBIAN_FRONTEND: 'noninteractive' };
    const apt = (...args) => run('apt-get', ['-qq', '-y', '-o', 'DPkg::Lock::Timeout=200', ...args], { env });
    await apt('update')
      .then(() => apt('install', '--no-install-recommends', 'chromium', 'fonts-liberation'))
      .catch((cause) => {
        throw new Error('Cannot install Chromium. Install it, and set ICECORE_TEST_CHROMIUM to its path.', { cause });
      });
  }
  return '/usr/bin/chromium';
}

/** It can resolve no name, so it reaches only the addresses that a test gives it. */
export async function launchChromium() {
  const { chromium } = await import('playwright-core');
  const args = [
    '--disable-background-networking',
    '--disable-component-update',
    '--no-proxy-server',
    '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
  ];
  return chromium.launch({ executablePath: await chromiumPath(), args });
}
