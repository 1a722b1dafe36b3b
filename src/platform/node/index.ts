// `#platform` on Node, Bun and Deno: the little that every program needs of its runtime.
// What loads at the start takes Node's modules by `getBuiltinModule`: an import runs their lazy getters, which load many more.

export * from './bytes.js';
export { CallScope } from './call-scope.js';
export { MEMORY } from './memory.js';
export { reportAtExit, warn } from './notices.js';
export { HAS_DRIVE_LETTERS, resolvePath } from './paths.js';
export { randomFill, randomUUID } from './random.js';
export { afterPendingEvents, clockMs } from './time.js';
