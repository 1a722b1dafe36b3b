export { importFiles } from './import-files.js';
export type { ImportOptions, ImportProgress } from './import-options.js';
export type { ImportResult } from './import-result.js';
export type { ImportFormat, ImportMode } from './options.js';
export type { ImportSource } from './source.js';
