import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

export async function freePorts(count) {
  const servers = Array.from({ length: count }, () => createServer().listen(0, '127.0.0.1'));
  await Promise.all(servers.map((server) => once(server, 'listening')));
  const ports = servers.map((server) => server.address().port);
  await Promise.all(servers.map((server) => once(server.close(), 'close')));
  return ports;
}

export function scratchFolder(name) {
  return mkdtempSync(join(tmpdir(), `icecore-${name}-`));
}

/**
 * Starts a server in `folder`, and calls `ready` until it stops throwing. Resolves to a function that ends the
 * process and removes the folder.
 */
export async function launch(command, args, { folder, ready, signal = 'SIGKILL', ...options }) {
  const child = spawn(command, args, { cwd: folder, stdio: ['ignore', 'pipe', 'pipe'], ...options });
  let log = '';
  const record = (text) => {
    log = (log + text).slice(-4000);
  };
  child.stdout.on('data', record);
  child.stderr.on('data', record);
  child.on('error', record);
  const closed = new Promise((resolve) => child.on('close', resolve));
  const kill = () => child.kill(signal);
  process.on('exit', kill);

  async function stop() {
    process.off('exit', kill);
    kill();
    await closed;
    rmSync(folder, { recursive: true, force: true });
  }

  for (const deadline = Date.now() + 100_000; ; await sleep(200)) {
    try {
      await ready();
      return stop;
    } catch (cause) {
      if (child.exitCode === null && child.signalCode === null && Date.now() < deadline) continue;
      await stop();
      throw new Error(`${command} did not start:\n${log}`, { cause });
    }
  }
}

/** Resolves once anything answers at the URL. */
export async function answers(url) {
  await (await fetch(url, { signal: AbortSignal.timeout(5000) })).arrayBuffer();
}
