/** A path of keys, and its value. */
export type Setting = readonly [path: readonly string[], value: string];
