import { ByteReader } from '../support/byte-reader.js';
import { ByteWriter } from '../support/byte-writer.js';
import { CorruptFileError } from '../support/errors.js';
import { xxHash32 } from './xxhash32.js';

const MAGIC = 0x184d2204;
const Flag = { dictionary: 1, contentChecksum: 4, contentSize: 8, blockChecksums: 16, independent: 32, version1: 64 };
const STORED_BLOCK = 1 << 31;
/** Blocks of 64 KiB. */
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

function damaged(clause: string): CorruptFileError {
  return new CorruptFileError(`an LZ4 frame ${clause}`);
}
