/**
 * Sets a field that holds only for this very batch or vector. It is not enumerable, so a spread copy, which has other
 * values or shares the buffers, does not inherit it, and neither does a worker's clone.
 */
export function claim<Target extends object, Key extends keyof Target>(
  target: Target,
  key: Key,
  value: Target[Key],
): Target {
  return Object.defineProperty(target, key, { value, configurable: true });
}
