import { concatBytes, NO_BYTES } from '../support/bytes.js';
import { mapConcurrently } from '../support/concurrency.js';
import { CorruptFileError } from '../support/errors.js';
import type { ByteRange, FileIO } from './file-io.js';
import { isLocal } from './locations.js';

const MIB = 2 ** 20;

/** Ranges up to `gap` apart are read as one, up to `merged` bytes; no request is longer than `request`. */
const LOCAL = { gap: 16 * 1024, merged: 16 * MIB, request: Number.MAX_SAFE_INTEGER, width: 4 };
// A round trip to an object store costs about as much as a megabyte does.
const REMOTE = { gap: MIB, merged: 16 * MIB, request: 16 * MIB, width: 8 };

interface Span {
  readonly start: number;
  end: number;
  /** Positions in the caller's list. */
  readonly members: number[];
}

/** Reads several ranges of one file in few requests. The results are in the order asked, and may share buffers. */
export async function readRanges(io: FileIO, location: string, ranges: readonly ByteRange[]): Promise<Uint8Array[]> {
  for (const { offset, length } of ranges) {
    if (!Number.isSafeInteger(offset) || !Number.isSafeInteger(length) || offset < 0 || length < 0) {
      throw new CorruptFileError(`${location} has no range of ${length} bytes at offset ${offset}.`);
    }
  }
  const { gap, merged, request, width } = (io.isLocal?.(location) ?? isLocal(location)) ? LOCAL : REMOTE;
  const spans = coalesce(ranges, gap, merged);
  const pieces = await mapConcurrently(split(spans, request), width, (range) => io.read(location, range));

  const results = ranges.map(() => NO_BYTES);
  let next = 0;
  for (const { start, end, members } of spans) {
    const count = Math.ceil((end - start) / request);
    const bytes = count === 1 ? pieces[next] : concatBytes(pieces.slice(next, next + count));
    next += count;
    for (const index of members) {
      const at = ranges[index].offset - start;
      results[index] = bytes.subarray(at, at + ranges[index].length);
    }
  }
  return results;
}

function coalesce(ranges: readonly ByteRange[], gap: number, limit: number): Span[] {
  const spans: Span[] = [];
  for (const index of [...ranges.keys()].sort((a, b) => ranges[a].offset - ranges[b].offset)) {
    const { offset, length } = ranges[index];
    if (length === 0) continue;
    const end = offset + length;
    const last = spans.at(-1);
    if (last && (end <= last.end || (offset - last.end <= gap && end - last.start <= limit))) {
      last.end = Math.max(last.end, end);
      last.members.push(index);
    } else spans.push({ start: offset, end, members: [index] });
  }
  return spans;
}

// Lazy, so that a damaged length fails at the end of the file and not by filling memory with requests.
function* split(spans: readonly Span[], limit: number): Generator<ByteRange> {
  for (const { start, end } of spans) {
    for (let offset = start; offset < end; offset += limit) yield { offset, length: Math.min(limit, end - offset) };
  }
}
