// XXH64 with seed 0, on pairs of 32-bit halves, as a `bigint` per value would cost far more than the hash.

const P1_HIGH = 0x9e3779b1 | 0;
const P1_LOW = 0x85ebca87 | 0;
const P2_HIGH = 0xc2b2ae3d | 0;
const P2_LOW = 0x27d4eb4f;
const P3_HIGH = 0x165667b1;
const P3_LOW = 0x9e3779f9 | 0;
const P4_HIGH = 0x85ebca77 | 0;
const P4_LOW = 0xc2b2ae63 | 0;
const P5_HIGH = 0x27d4eb2f;
const P5_LOW = 0x165667c5;

/** The high half of an unsigned product. A double's rounding error is far too small to reach it. */
export function multiplyHigh(a: number, b: number): number {
  return (((a >>> 0) * (b >>> 0) - (Math.imul(a, b) >>> 0)) / 2 ** 32 + 0.5) | 0;
}

/** A 64-bit integer that changes in place. */
class Register {
  high = 0;
  low = 0;

  set(high: number, low: number): this {
    this.high = high;
    this.low = low;
    return this;
  }

  add(high: number, low: number): this {
    const sum = (this.low + low) | 0;
    return this.set((this.high + high + (sum >>> 0 < low >>> 0 ? 1 : 0)) | 0, sum);
  }

  multiply(high: number, low: number): this {
    const cross = Math.imul(this.low, high) + Math.imul(this.high, low);
    return this.set((multiplyHigh(this.low, low) + cross) | 0, Math.imul(this.low, low));
  }

  xor(high: number, low: number): this {
    return this.set(this.high ^ high, this.low ^ low);
  }

  /** Left, by 1 to 31 bits. */
  rotate(bits: number): this {
    const { high, low } = this;
    return this.set((high << bits) | (low >>> (32 - bits)), (low << bits) | (high >>> (32 - bits)));
  }
}

const hash = new Register();
const term = new Register();
const lanes = [new Register(), new Register(), new Register(), new Register()];
const LANE_ROTATIONS = [1, 7, 12, 18];

/** The hash of a range of bytes. The next call overwrites the result. */
export function xxHash64(view: DataView, start: number, end: number): { readonly high: number; readonly low: number } {
  let at = start;
  if (end - start >= 32) at = hashStripes(view, start, end);
  else hash.set(P5_HIGH, P5_LOW);
  hash.add(0, (end - start) | 0);
  for (; at + 8 <= end; at += 8) {
    scramble(view.getInt32(at + 4, true), view.getInt32(at, true));
    hash.xor(term.high, term.low).rotate(27).multiply(P1_HIGH, P1_LOW).add(P4_HIGH, P4_LOW);
  }
  if (at + 4 <= end) {
    term.set(0, view.getInt32(at, true)).multiply(P1_HIGH, P1_LOW);
    hash.xor(term.high, term.low).rotate(23).multiply(P2_HIGH, P2_LOW).add(P3_HIGH, P3_LOW);
    at += 4;
  }
  for (; at < end; at++) {
    term.set(0, view.getUint8(at)).multiply(P5_HIGH, P5_LOW);
    hash.xor(term.high, term.low).rotate(11).multiply(P1_HIGH, P1_LOW);
  }
  hash.xor(0, hash.high >>> 1).multiply(P2_HIGH, P2_LOW);
  hash.xor(hash.high >>> 29, (hash.low >>> 29) | (hash.high << 3)).multiply(P3_HIGH, P3_LOW);
  return hash.xor(0, hash.high);
}

/** Hashes the whole 32-byte stripes, and returns where they end. */
function hashStripes(view: DataView, start: number, end: number): number {
  lanes[0].set(P1_HIGH, P1_LOW).add(P2_HIGH, P2_LOW);
  lanes[1].set(P2_HIGH, P2_LOW);
  lanes[2].set(0, 0);
  lanes[3].set(~P1_HIGH, -P1_LOW);
  let at = start;
  while (at + 32 <= end) {
    for (let i = 0; i < 4; i++, at += 8) {
      term.set(view.getInt32(at + 4, true), view.getInt32(at, true)).multiply(P2_HIGH, P2_LOW);
      lanes[i].add(term.high, term.low).rotate(31).multiply(P1_HIGH, P1_LOW);
    }
  }
  hash.set(0, 0);
  for (let i = 0; i < 4; i++) {
    term.set(lanes[i].high, lanes[i].low).rotate(LANE_ROTATIONS[i]);
    hash.add(term.high, term.low);
  }
  for (const lane of lanes) {
    scramble(lane.high, lane.low);
    hash.xor(term.high, term.low).multiply(P1_HIGH, P1_LOW).add(P4_HIGH, P4_LOW);
  }
  return at;
}

function scramble(high: number, low: number): void {
  term.set(high, low).multiply(P2_HIGH, P2_LOW).rotate(31).multiply(P1_HIGH, P1_LOW);
}
