import { ByteReader } from '../../support/byte-reader.js';
import { CorruptFileError, UnsupportedFeatureError } from '../../support/errors.js';
import {
  BITMAP_SPAN,
  BITSET_BYTES,
  CONTAINER_SPAN,
  COOKIE_WITH_RUNS,
  COOKIE_WITHOUT_RUNS,
  type ContainerKind,
  hasOffsets,
  plainKind,
} from './roaring-layout.js';

/** Runs let a small bitmap stand for more positions than memory holds. This many take 2 GiB. */
const MAX_CARDINALITY = 2 ** 28;

interface Container {
  readonly kind: ContainerKind;
  /** The first position that it covers. */
  readonly base: number;
  readonly cardinality: number;
  readonly start: number;
}

/** The ascending positions in a bitmap. Their count is checked before any memory is set aside for them. */
export function decodeRoaring64(bytes: Uint8Array, expectedCardinality?: number): Float64Array {
  const reader = new ByteReader(bytes);
  const containers = locateContainers(reader);
  const cardinality = containers.reduce((sum, container) => sum + container.cardinality, 0);
  if (expectedCardinality !== undefined && cardinality !== expectedCardinality) {
    throw new CorruptFileError(`a bitmap holds ${cardinality} positions instead of ${expectedCardinality}`);
  }
  if (cardinality > MAX_CARDINALITY) {
    throw new UnsupportedFeatureError(`a bitmap holds ${cardinality} positions, over the limit of ${MAX_CARDINALITY}`);
  }
  const positions = new Float64Array(cardinality);
  let at = 0;
  for (const container of containers) {
    EXPANDERS[container.kind](reader.view, container, positions, at);
    at += container.cardinality;
  }
  return positions;
}

function locateContainers(reader: ByteReader): Container[] {
  const count = (reader.int32() >>> 0) + (reader.int32() >>> 0) * 2 ** 32;
  const containers: Container[] = [];
  let previous = -1;
  for (let i = 0; i < count; i++) {
    const key = reader.int32() >>> 0;
    if (key <= previous) throw outOfOrder();
    previous = key;
    locateInBitmap(reader, key * BITMAP_SPAN, containers);
  }
  if (reader.remaining > 0) throw new CorruptFileError('a bitmap has bytes after its end');
  return containers;
}

function locateInBitmap(reader: ByteReader, bitmapBase: number, containers: Container[]): void {
  const { view } = reader;
  const cookie = reader.int32();
  const hasRuns = (cookie & 0xffff) === COOKIE_WITH_RUNS;
  if (!hasRuns && cookie !== COOKIE_WITHOUT_RUNS) throw new CorruptFileError('a bitmap has an unknown header');
  const count = hasRuns ? (cookie >>> 16) + 1 : reader.int32() >>> 0;
  if (count > 0 && bitmapBase > Number.MAX_SAFE_INTEGER) throw new CorruptFileError('a position is beyond 2^53');
  const runFlags = reader.raw(hasRuns ? (count + 7) >>> 3 : 0);
  const headers = reader.advance(4 * count);
  if (hasOffsets(hasRuns, count)) reader.advance(4 * count);

  let previous = -1;
  for (let i = 0; i < count; i++) {
    const key = view.getUint16(headers + 4 * i, true);
    if (key <= previous) throw outOfOrder();
    previous = key;
    const cardinality = view.getUint16(headers + 4 * i + 2, true) + 1;
    const kind = hasRuns && runFlags[i >>> 3] & (1 << (i & 7)) ? 'runs' : plainKind(cardinality);
    containers.push({ kind, base: bitmapBase + key * CONTAINER_SPAN, cardinality, start: reader.position });
    if (kind === 'runs') checkRuns(reader, cardinality);
    else reader.advance(kind === 'array' ? 2 * cardinality : BITSET_BYTES);
  }
}

function checkRuns(reader: ByteReader, cardinality: number): void {
  let total = 0;
  let end = 0;
  for (let runs = reader.view.getUint16(reader.advance(2), true); runs > 0; runs--) {
    const run = reader.int32();
    const length = (run >>> 16) + 1;
    if ((run & 0xffff) < end) throw outOfOrder();
    end = (run & 0xffff) + length;
    total += length;
  }
  if (total !== cardinality || end > CONTAINER_SPAN) throw miscounted();
}

function expandArray(view: DataView, { base, cardinality, start }: Container, out: Float64Array, at: number): void {
  let previous = -1;
  for (let i = 0; i < cardinality; i++) {
    const low = view.getUint16(start + 2 * i, true);
    if (low <= previous) throw outOfOrder();
    previous = low;
    out[at + i] = base + low;
  }
}

function expandBitset(view: DataView, { base, cardinality, start }: Container, out: Float64Array, at: number): void {
  let next = at;
  for (let offset = 0; offset < BITSET_BYTES; offset += 4) {
    const last = base + offset * 8 + 31;
    for (let word = view.getInt32(start + offset, true); word !== 0; word &= word - 1) {
      out[next++] = last - Math.clz32(word & -word);
    }
  }
  if (next - at !== cardinality) throw miscounted();
}

function expandRuns(view: DataView, { base, start }: Container, out: Float64Array, at: number): void {
  const end = start + 2 + 4 * view.getUint16(start, true);
  let next = at;
  for (let offset = start + 2; offset < end; offset += 4) {
    const first = base + view.getUint16(offset, true);
    const length = view.getUint16(offset + 2, true) + 1;
    for (let i = 0; i < length; i++) out[next++] = first + i;
  }
}

const EXPANDERS = { array: expandArray, bitset: expandBitset, runs: expandRuns };

function outOfOrder(): CorruptFileError {
  return new CorruptFileError('the positions in a bitmap are out of order');
}

function miscounted(): CorruptFileError {
  return new CorruptFileError('a bitmap container does not match its header');
}
