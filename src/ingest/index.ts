export { type ImportResult, importFiles } from './import-files.js';
export type { ImportOptions } from './import-options.js';
export type { ImportFormat, ImportMode } from './options.js';
export type { ImportProgress } from './prepare-import.js';
export type { ImportSource } from './source.js';
