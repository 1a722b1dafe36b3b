// Parquet's definition and repetition levels, from `at` to `end`, to validity and offsets.

/** Turns 32-bit levels into bytes where they lie, and counts those that are `greatest`, which is not 0. */
export function narrowLevels(at: usize, end: usize, greatest: u8): u32 {
  let found: u32 = 0;
  memory.fill(end, 0, 64);
  for (let out = at; at < end; at += 64, out += 16) {
    const levels = i8x16.narrow_i16x8_u(
      i16x8.narrow_i32x4_u(v128.load(at), v128.load(at, 16)),
      i16x8.narrow_i32x4_u(v128.load(at, 32), v128.load(at, 48)),
    );
    v128.store(out, levels);
    found += popcnt(i8x16.bitmask(i8x16.eq(levels, i8x16.splat(greatest))));
  }
  return found;
}

/** Turns levels into a bitmap, where they lie, of those that reach `least`, which is not 0. Returns how many do. */
export function levelsToBits(at: usize, end: usize, least: u8): u32 {
  let found: u32 = 0;
  v128.store(end, i8x16.splat(0));
  for (let out = at; at < end; at += 16, out += 2) {
    const bits = i8x16.bitmask(i8x16.ge_u(v128.load(at), i8x16.splat(least)));
    store<u16>(out, u16(bits));
    found += popcnt(bits);
  }
  return found;
}

/** 1 or 0, found without a branch. */
function startsSlot(definition: u32, repetition: u32, slotLevel: u32, repetitionLevel: u32): u32 {
  return u32(definition >= slotLevel) & u32(repetition <= repetitionLevel);
}

/** Keeps, where they lie, the definition levels of the entries that start a slot of a field. Returns their end. */
export function keepSlots(at: usize, end: usize, repetitions: usize, slotLevel: u32, repetitionLevel: u32): usize {
  let out = at;
  for (; at < end; at++, repetitions++) {
    const definition = load<u8>(at);
    store<u8>(out, definition);
    out += startsSlot(definition, load<u8>(repetitions), slotLevel, repetitionLevel);
  }
  return out;
}

/** For each slot of a list, and after the last, stores how many elements came before it. */
export function listOffsets(
  at: usize,
  end: usize,
  repetitions: usize,
  slotLevel: u32,
  repetitionLevel: u32,
  definitionLevel: u32,
  out: usize,
): void {
  let elements: u32 = 0;
  for (; at < end; at++, repetitions++) {
    const definition = load<u8>(at);
    const repetition = load<u8>(repetitions);
    store<u32>(out, elements);
    out += startsSlot(definition, repetition, slotLevel, repetitionLevel) << 2;
    elements += startsSlot(definition, repetition, definitionLevel + 1, repetitionLevel + 1);
  }
  store<u32>(out, elements);
}
