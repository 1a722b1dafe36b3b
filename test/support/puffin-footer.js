import { expect } from 'vitest';

/** The footer of a Puffin file, read as the spec lays it out: magic, payload, its size, flags, magic. */
export function puffinFooterOf(bytes) {
  const file = Buffer.from(bytes);
  const end = file.length - 12;
  const start = end - file.readUInt32LE(end);
  for (const at of [0, start - 4, end + 8]) expect(file.toString('latin1', at, at + 4)).toBe('PFA1');
  expect(file.readUInt32LE(end + 4)).toBe(0);
  return JSON.parse(file.toString('utf8', start, end));
}
