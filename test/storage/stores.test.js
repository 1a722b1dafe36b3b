import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { importOptional } from '../../src/platform/node/packages.js';
import { MemoryFileIO } from '../../src/storage/memory-file-io.js';
import { MetadataCache } from '../../src/storage/metadata-cache.js';
import { openFileIO } from '../../src/storage/open-file-io.js';
import { expectSameBytes, noise, storeContract } from './store-contract.js';

const folder = mkdtempSync(join(tmpdir(), 'icecore-stores-'));
afterAll(() => rmSync(folder, { recursive: true }));

describe.each([
  ['local', `file://${folder}`],
  ['memory', 'memory://volume'],
])('the %s store', (_name, root) => {
  const io = openFileIO({});
  storeContract(() => ({ io, root }));
});

test('memory is shared only when it is passed in', async () => {
  const memory = new MemoryFileIO();
  await openFileIO({}, { memory }).write('memory://v/f', noise(3));
  expect(await openFileIO({}, { memory }).size('memory://v/f')).toBe(3);
  await expect(openFileIO({}).size('memory://v/f')).rejects.toMatchObject({ code: 'NO_SUCH_FILE' });
  await expect(memory.size('memory://w/f')).rejects.toMatchObject({ code: 'NO_SUCH_FILE' });
});

test('an unknown scheme is refused', async () => {
  await expect(openFileIO({}).read('hdfs://localhost/f')).rejects.toMatchObject({ code: 'UNSUPPORTED_FEATURE' });
});

test('a missing optional package is named', async () => {
  const name = 'icecore-no-such-package';
  await expect(importOptional(name, 'This')).rejects.toMatchObject({
    code: 'NOT_INSTALLED',
    message: `This needs the package ${name}. Install it, beside the bundle if the program is bundled, with: npm install ${name}`,
  });
});

describe('the metadata cache', () => {
  function counted() {
    const cache = new MetadataCache(40);
    const loads = [];
    const read = (name, size = 10) =>
      cache.read(`s3://b/${name}`, async () => {
        loads.push(name);
        return noise(size, name);
      });
    return { cache, loads, read };
  }

  test('evicts the least recently used, and keeps no large file', async () => {
    const { loads, read } = counted();
    for (const name of 'abcdaeab') await read(name);
    await read('L', 11);
    await read('L', 11);
    expect(loads.join('')).toBe('abcdebLL');
  });

  test('shares a concurrent read, but not its bytes', async () => {
    const { loads, read } = counted();
    const [first, second] = await Promise.all([read('a'), read('a')]);
    structuredClone(first, { transfer: [first.buffer] });
    expectSameBytes(second, noise(10, 'a'));
    expectSameBytes(await read('a'), second);
    expect(loads).toEqual(['a']);
  });

  test('keeps neither a failure nor a file deleted while it was read', async () => {
    const { cache, loads, read } = counted();
    await expect(cache.read('s3://b/a', () => Promise.reject(new Error('down')))).rejects.toThrow('down');
    const reading = read('a');
    cache.delete('s3a://b/a');
    await reading;
    await read('a');
    expect(loads).toEqual(['a', 'a']);
  });
});
