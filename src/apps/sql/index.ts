export { type SqlOptions, type SqlResult, sql } from './sql.js';
export type { SqlParameters, SqlValue } from './syntax/parameters.js';
