const BYTES = [0, 1, 2, 0x0f, 0x19, 0x7f, 0x80, 0xfc, 0xff];
// biome-ignore format: large integers, as varints and in little-endian order
const LARGE = [
  [0xfe, 0xff, 0xff, 0xff, 0x03], [0xfe, 0xff, 0xff, 0x7f], [0xff, 0xff, 0xff, 0x7f], [0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0x7f],
];

/** One to three changes. Most keep the length, so that the offsets around them still lead somewhere. */
export function mutateBytes(original, random) {
  let bytes = Buffer.from(original);
  for (let left = 1 + random.int(3); left > 0 && bytes.length > 0; left--) {
    const at = random.int(bytes.length);
    const splice = (length, added) =>
      Buffer.concat([bytes.subarray(0, at), Buffer.from(added), bytes.subarray(at + length)]);
    const kind = random.int(12);
    if (kind < 4) bytes[at] ^= 1 << random.int(8);
    else if (kind < 7) bytes[at] = random.pick(BYTES);
    else if (kind < 9) Buffer.from(random.pick(LARGE)).copy(bytes, at);
    else if (kind < 10) bytes.copy(bytes, at, random.int(bytes.length), bytes.length - random.int(bytes.length));
    else if (kind < 11) bytes = splice(1, random.pick(LARGE));
    else bytes = splice(1 + random.int(16), []);
  }
  return new Uint8Array(bytes);
}

// biome-ignore format: a list of samples
const WORDS = [
  '(', ')', "'", '"', '`', ',', '.', '-', '\n', '\r', '\0', '\ud800', '/*', '$$', '1e999999999', '1e-999999999', '9'.repeat(400),
  'NOT ', 'NULL', '__proto__', "''", '%',
];

/** Drops, swaps and adds words, and sometimes repeats a few of them thousands of times. */
export function mutateText(original, random) {
  const words = original.match(/\w+\s?|./gs);
  for (let left = 1 + random.int(3); left > 0; left--) {
    const at = random.int(words.length);
    const kind = random.int(100);
    if (kind < 25) words.splice(at, 1 + random.int(3));
    else if (kind < 55) words[at] = random.pick(words);
    else if (kind < 98) words.splice(at, random.int(2), random.pick(WORDS));
    else
      words[at] = words
        .slice(at, at + 1 + random.int(3))
        .join('')
        .slice(0, 40)
        .repeat(10_000);
  }
  return words.join('');
}

const VALUES = [
  null,
  true,
  -1,
  0,
  1,
  2,
  3,
  1.5,
  2 ** 31,
  1e300,
  '',
  'x',
  'fixed[2147483647]',
  'bucket[0]',
  'long',
  [],
  [[]],
  {},
];

/** Removes or replaces values of a JSON document, which stays JSON. `parse` and `stringify` keep large integers. */
export function mutateJson(original, random, { parse, stringify }) {
  const document = parse(original);
  const placesIn = (value) =>
    typeof value === 'object' && value
      ? Object.keys(value).flatMap((key) => [[value, key], ...placesIn(value[key])])
      : [];
  const places = placesIn(document);
  for (let left = 1 + random.int(2); left > 0; left--) {
    const [[parent, key], [other, otherKey]] = [random.pick(places), random.pick(places)];
    if (random.chance(0.2)) delete parent[key];
    else parent[key] = structuredClone(random.chance(0.3) ? other[otherKey] : random.pick(VALUES));
  }
  return stringify(document);
}
