/**
 * For code on the path of every commit: `import()` resolves its module anew each time, which costs more than a small
 * step. No promise is kept, as a Worker's request may not wait for another's.
 */
export function loadedOnce<Module>(load: () => Promise<Module>): () => Promise<Module> {
  let loaded: Module | undefined;
  return async () => {
    loaded ??= await load();
    return loaded;
  };
}
