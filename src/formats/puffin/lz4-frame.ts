import { ByteReader } from '../../support/byte-reader.js';
import { ByteWriter } from '../../support/byte-writer.js';
import { viewOf } from '../../support/bytes.js';
import { CorruptFileError } from '../../support/errors.js';
import { xxHash32 } from './xxhash32.js';

const MAGIC = 0x184d2204;
const Flag = { dictionary: 1, contentChecksum: 4, contentSize: 8, blockChecksums: 16, independent: 32, version1: 64 };
const STORED_BLOCK = 1 << 31;
/** Blocks of 64 KiB, the smallest, in which every match is near enough for its 16-bit distance. */
const SMALLEST_BLOCK_CODE = 4;
const MIN_MATCH = 4;

const blockSizeOf = (code: number): number => 1 << (8 + 2 * code);
const headerChecksum = (descriptor: Uint8Array): number => (xxHash32(descriptor) >>> 8) & 255;

/** The output grows with the blocks, so a false content size allocates nothing. */
export function decompressLz4Frame(frame: Uint8Array): Uint8Array {
  const reader = new ByteReader(frame);
  if (reader.int32() !== MAGIC) throw damaged('has the wrong magic bytes');
  const flags = reader.byte();
  const blockCode = (reader.byte() >>> 4) & 7;
  if (flags >>> 6 !== 1 || flags & Flag.dictionary || blockCode < SMALLEST_BLOCK_CODE)
    throw damaged('has a bad header');
  const size = flags & Flag.contentSize ? (reader.int32() >>> 0) + (reader.int32() >>> 0) * 2 ** 32 : undefined;
  if (headerChecksum(frame.subarray(4, reader.position)) !== reader.byte()) throw damaged('fails its checksum');

  const out = new ByteWriter();
  for (let header = reader.int32(); header !== 0; header = reader.int32()) {
    const block = reader.raw(header & ~STORED_BLOCK);
    if (flags & Flag.blockChecksums && reader.int32() !== xxHash32(block)) throw damaged('fails its checksum');
    if (header & STORED_BLOCK) out.raw(block);
    else decompressBlock(new ByteReader(block), out, Math.min(out.length + blockSizeOf(blockCode), size ?? Infinity));
  }
  if (size !== undefined && size !== out.length) throw damaged('has the wrong size');
  if (flags & Flag.contentChecksum && reader.int32() !== xxHash32(out.finish())) throw damaged('fails its checksum');
  return out.finish();
}

/** Matches may reach back into earlier blocks, which is why a decoder of lone blocks will not do. */
function decompressBlock(block: ByteReader, out: ByteWriter, limit: number): void {
  for (;;) {
    const token = block.byte();
    out.raw(block.raw(readLength(block, token >>> 4)));
    if (block.remaining === 0) return;
    const distance = block.byte() | (block.byte() << 8);
    const length = readLength(block, token & 15) + MIN_MATCH;
    if (distance === 0 || distance > out.length || out.length + length > limit) throw damaged('has a bad match');
    out.reserve(length);
    const { bytes } = out;
    for (let at = out.length, end = at + length; at < end; at++) bytes[at] = bytes[at - distance];
    out.length += length;
  }
}

function readLength(block: ByteReader, nibble: number): number {
  let length = nibble;
  for (let more = nibble === 15; more; ) {
    const byte = block.byte();
    length += byte;
    more = byte === 255;
  }
  return length;
}

export function compressLz4Frame(bytes: Uint8Array): Uint8Array {
  const out = new ByteWriter();
  out.int32(MAGIC);
  out.byte(Flag.version1 | Flag.independent | Flag.contentSize | Flag.contentChecksum);
  out.byte(SMALLEST_BLOCK_CODE << 4);
  out.int32(bytes.length);
  out.int32(Math.floor(bytes.length / 2 ** 32));
  out.byte(headerChecksum(out.finish().subarray(4)));
  const blockSize = blockSizeOf(SMALLEST_BLOCK_CODE);
  for (let at = 0; at < bytes.length; at += blockSize) {
    const block = bytes.subarray(at, at + blockSize);
    const compressed = compressBlock(block);
    const shrank = compressed.length < block.length;
    out.int32(shrank ? compressed.length : block.length | STORED_BLOCK);
    out.raw(shrank ? compressed : block);
  }
  out.int32(0);
  out.int32(xxHash32(bytes));
  return out.finish();
}

function compressBlock(block: Uint8Array): Uint8Array {
  const view = viewOf(block);
  const out = new ByteWriter(block.length);
  const lastSeen = new Uint16Array(1 << 12);
  let anchor = 0;
  // The format wants no match to start in the last 12 bytes, or to cover the last 5.
  for (let at = 1; at < block.length - 12; ) {
    const word = view.getInt32(at, true);
    const slot = Math.imul(word, 0x9e3779b1) >>> 20;
    const earlier = lastSeen[slot];
    lastSeen[slot] = at;
    if (view.getInt32(earlier, true) !== word) {
      at++;
      continue;
    }
    let length = MIN_MATCH;
    while (at + length < block.length - 5 && block[earlier + length] === block[at + length]) length++;
    writeLiterals(out, block.subarray(anchor, at), length - MIN_MATCH);
    out.byte(at - earlier);
    out.byte((at - earlier) >>> 8);
    writeLengthRest(out, length - MIN_MATCH);
    at += length;
    anchor = at;
  }
  writeLiterals(out, block.subarray(anchor), 0);
  return out.finish();
}

function writeLiterals(out: ByteWriter, literals: Uint8Array, matchCode: number): void {
  out.byte((Math.min(literals.length, 15) << 4) | Math.min(matchCode, 15));
  writeLengthRest(out, literals.length);
  out.raw(literals);
}

function writeLengthRest(out: ByteWriter, length: number): void {
  for (let rest = length - 15; rest >= 0; rest -= 255) out.byte(Math.min(rest, 255));
}

function damaged(clause: string): CorruptFileError {
  return new CorruptFileError(`an LZ4 frame ${clause}`);
}
