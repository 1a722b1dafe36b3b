import { ByteWriter } from '../../support/byte-writer.js';
import { ValidationError } from '../../support/errors.js';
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

/** The positions from index `from` up to `to`, which differ only in their low 16 bits. */
interface Container {
  readonly kind: ContainerKind;
  readonly base: number;
  readonly from: number;
  readonly to: number;
  readonly byteLength: number;
}

/** Encodes ascending, distinct positions, each container in its smallest form. */
export function encodeRoaring64(positions: ArrayLike<number>): Uint8Array {
  const bitmaps = new Map<number, Container[]>();
  for (let from = 0; from < positions.length; ) {
    const container = planContainer(positions, from);
    const key = Math.floor(container.base / BITMAP_SPAN);
    const containers = bitmaps.get(key) ?? [];
    containers.push(container);
    bitmaps.set(key, containers);
    from = container.to;
  }
  const out = new ByteWriter();
  out.int32(bitmaps.size);
  out.int32(0);
  for (const [key, containers] of bitmaps) {
    out.int32(key);
    writeHeader(out, containers);
    for (const container of containers) {
      out.reserve(container.byteLength);
      WRITERS[container.kind](out, positions, container);
      out.length += container.byteLength;
    }
  }
  return out.finish();
}

function planContainer(positions: ArrayLike<number>, from: number): Container {
  const base = Math.floor(positions[from] / CONTAINER_SPAN) * CONTAINER_SPAN;
  let previous = -1;
  let runs = 0;
  let to = from;
  do {
    const position = positions[to];
    if (!(position > previous && Number.isSafeInteger(position))) {
      throw new ValidationError(`Row positions must be ascending whole numbers from 0, but item ${to} is ${position}.`);
    }
    if (to === from || position !== previous + 1) runs++;
    previous = position;
    to++;
  } while (to < positions.length && positions[to] < base + CONTAINER_SPAN);

  const plainLength = Math.min(2 * (to - from), BITSET_BYTES);
  const runsLength = 2 + 4 * runs;
  const kind = runsLength < plainLength ? 'runs' : plainKind(to - from);
  return { kind, base, from, to, byteLength: Math.min(plainLength, runsLength) };
}

function writeHeader(out: ByteWriter, containers: readonly Container[]): void {
  const start = out.length;
  const count = containers.length;
  const hasRuns = containers.some(({ kind }) => kind === 'runs');
  if (hasRuns) {
    const runFlags = new Uint8Array((count + 7) >>> 3);
    for (let i = 0; i < count; i++) if (containers[i].kind === 'runs') runFlags[i >>> 3] |= 1 << (i & 7);
    out.int32(COOKIE_WITH_RUNS | ((count - 1) << 16));
    out.raw(runFlags);
  } else {
    out.int32(COOKIE_WITHOUT_RUNS);
    out.int32(count);
  }
  for (const { base, from, to } of containers) out.int32((base >>> 16) | ((to - from - 1) << 16));
  if (!hasOffsets(hasRuns, count)) return;
  let offset = out.length - start + 4 * count;
  for (const { byteLength } of containers) {
    out.int32(offset);
    offset += byteLength;
  }
}

function writeArray({ view, length }: ByteWriter, positions: ArrayLike<number>, { base, from, to }: Container): void {
  for (let i = from; i < to; i++) view.setUint16(length + 2 * (i - from), positions[i] - base, true);
}

function writeBitset({ bytes, length }: ByteWriter, positions: ArrayLike<number>, { base, from, to }: Container): void {
  bytes.fill(0, length, length + BITSET_BYTES);
  for (let i = from; i < to; i++) {
    const low = positions[i] - base;
    bytes[length + (low >>> 3)] |= 1 << (low & 7);
  }
}

function writeRuns({ view, length }: ByteWriter, positions: ArrayLike<number>, { base, from, to }: Container): void {
  let runs = 0;
  for (let i = from; i < to; i++, runs++) {
    const first = positions[i];
    while (i + 1 < to && positions[i + 1] === positions[i] + 1) i++;
    view.setUint16(length + 2 + 4 * runs, first - base, true);
    view.setUint16(length + 4 + 4 * runs, positions[i] - first, true);
  }
  view.setUint16(length, runs, true);
}

const WRITERS = { array: writeArray, bitset: writeBitset, runs: writeRuns };
