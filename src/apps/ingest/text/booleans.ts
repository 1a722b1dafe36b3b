// biome-ignore format: pairs of true and false
const PAIRS = [
  ['true', 'false'], ['yes', 'no'], ['y', 'n'], ['t', 'f'], ['on', 'off'], ['wahr', 'falsch'], ['ja', 'nein'],
  ['vrai', 'faux'], ['oui', 'non'], ['verdadero', 'falso'], ['verdadeiro', 'falso'], ['vero', 'falso'], ['sí', 'no'],
  ['waar', 'onwaar'],
];
const WORDS = new Map(PAIRS.flatMap((pair) => pair.map((word, index) => [word, index === 0] as const)));

export function readBoolean(text: string): boolean | undefined {
  return WORDS.get(text.toLowerCase());
}

/** A column of only `F` or only `NO` may be anything, so words other than true and false must come as a pair. */
export function areBooleans(words: ReadonlySet<string>): boolean {
  return words.has('true') || words.has('false') || PAIRS.some((pair) => pair.every((word) => words.has(word)));
}
