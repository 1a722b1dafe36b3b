const sameCase = (name: string) => name.normalize('NFC').trim().toLowerCase();

/** `Order ID`, `order-id` and `orderId` all fold to the same. `_id` and `id` do not. */
export function foldName(name: string): string {
  return sameCase(name)
    .replace(/[\u200b\ufeff]/g, '')
    .replace(/(?<=[^\s_-])[\s_-]+(?=[^\s_-])/g, '');
}

/** Finds a name exactly, or else despite case and spaces, as long as only one name fits. */
export class NameMatcher {
  readonly #levels = [(name: string) => name, sameCase, foldName].map((fold) => ({
    fold,
    indices: new Map<string, number>(),
  }));

  constructor(names: readonly string[]) {
    for (const { fold, indices } of this.#levels) {
      for (const [index, name] of names.entries()) indices.set(fold(name), indices.has(fold(name)) ? -1 : index);
    }
  }

  find(name: string): number | undefined {
    for (const { fold, indices } of this.#levels) {
      const index = indices.get(fold(name));
      if (index !== undefined) return index < 0 ? undefined : index;
    }
    return undefined;
  }
}
