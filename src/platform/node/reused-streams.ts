// zlib's one-shot functions make a stream, a native context and a buffer for each call, which costs more than the work
// on a page or a manifest block. These keep one of each, through the native handle that those functions use too.
// Without them, a columnar append takes a fifth more CPU time, and a small block seven times as long to inflate.
// That handle is not public, so it is used only on the Node lines where it is known. Each function returns
// `undefined` for whatever it does not plainly succeed at, and the caller then takes the public way.
import { allocate } from './bytes.js';

const zlib = process.getBuiltinModule('node:zlib');

interface NativeStream {
  readonly destroyed: boolean;
  readonly _handle: {
    reset(): void;
    writeSync(
      flush: number,
      input: Uint8Array,
      at: number,
      length: number,
      output: Uint8Array,
      outAt: number,
      outLength: number,
    ): void;
  };
  /** The room left in the output, and the input left. */
  readonly _writeState: Uint32Array;
  on(event: 'error', listener: () => void): unknown;
}

const IS_KNOWN_NODE =
  /^(20|22|24)\./.test(process.versions.node) && !('bun' in process.versions || 'deno' in process.versions);
const HAS_ZSTD = IS_KNOWN_NODE && typeof zlib.createZstdDecompress === 'function';
const LARGEST_SCRATCH = 8 * 2 ** 20;

const streams = new Map<string, NativeStream>();
let scratch: Uint8Array = new Uint8Array(0);

function scratchOf(length: number): Uint8Array {
  if (scratch.length < length) scratch = allocate(Math.max(length, 2 ** 20));
  return scratch;
}

/** The stream's output size, if it had room to spare. A stream that did not end cleanly is not used again. */
function run(
  key: string,
  make: () => object,
  flush: number,
  input: Uint8Array,
  output: Uint8Array,
  at: number,
  room: number,
): number | undefined {
  let stream = streams.get(key);
  if (!stream) {
    stream = make() as NativeStream;
    stream.on('error', () => {});
    streams.set(key, stream);
  } else if (flush === zlib.constants.Z_FINISH) stream._handle.reset();
  stream._handle.writeSync(flush, input, 0, input.length, output, at, room);
  if (!stream.destroyed && stream._writeState[0] > 0) return room - stream._writeState[0];
  streams.delete(key);
  return undefined;
}

/** The result is good until the next call. */
export function inflateZstd(bytes: Uint8Array, size: number): Uint8Array | undefined {
  const fits = HAS_ZSTD && size > 0 && size < LARGEST_SCRATCH;
  return fits && inflateZstdAt(bytes, size, scratchOf(size + 1), 0) ? scratch.subarray(0, size) : undefined;
}

/** There must be room for one byte more. */
export function inflateZstdAt(bytes: Uint8Array, size: number, output: Uint8Array, at: number): boolean {
  if (!HAS_ZSTD) return false;
  const length = run('unzstd', zlib.createZstdDecompress, zlib.constants.ZSTD_e_end, bytes, output, at, size + 1);
  if (length === size && streams.get('unzstd')?._writeState[1] === 0) return true;
  streams.delete('unzstd');
  return false;
}

/** The result is good until the next call. */
export function deflateZstd(bytes: Uint8Array, level: number): Uint8Array | undefined {
  if (!HAS_ZSTD || bytes.length === 0) return undefined;
  const make = () => zlib.createZstdCompress({ params: { [zlib.constants.ZSTD_c_compressionLevel]: level } });
  return compressToScratch(`zstd ${level}`, make, zlib.constants.ZSTD_e_end, bytes);
}

/** The result is good until the next call. */
export function deflateBlock(bytes: Uint8Array, level: number): Uint8Array | undefined {
  if (!IS_KNOWN_NODE) return undefined;
  return compressToScratch(`deflate ${level}`, () => zlib.createDeflateRaw({ level }), zlib.constants.Z_FINISH, bytes);
}

function compressToScratch(key: string, make: () => object, flush: number, bytes: Uint8Array): Uint8Array | undefined {
  if (bytes.length >= LARGEST_SCRATCH) return undefined;
  const room = bytes.length + (bytes.length >>> 7) + 512;
  const length = run(key, make, flush, bytes, scratchOf(room), 0, room);
  return length === undefined ? undefined : scratch.subarray(0, length);
}

const [SMALL_BLOCK, SLAB_SIZE, SLAB_ROOM] = [2048, 2 ** 16, 2 ** 14];
let slab: Uint8Array = new Uint8Array(0);
let slabUsed = 0;

/** PyIceberg deflates each manifest entry on its own. The result stays good. */
export function inflateSmallBlock(bytes: Uint8Array): Uint8Array | undefined {
  if (!IS_KNOWN_NODE || bytes.length > SMALL_BLOCK) return undefined;
  if (slab.length - slabUsed < SLAB_ROOM) [slab, slabUsed] = [allocate(SLAB_SIZE), 0];
  const length = run(
    'inflate',
    zlib.createInflateRaw,
    zlib.constants.Z_FINISH,
    bytes,
    slab,
    slabUsed,
    slab.length - slabUsed,
  );
  if (length === undefined) return undefined;
  slabUsed += length;
  return slab.subarray(slabUsed - length, slabUsed);
}
