import { openSqlite } from '#platform/sqlite';
import type { Properties } from '../../storage/file-io.js';
import { UnsupportedFeatureError } from '../../support/errors.js';
import type { SqlDatabase } from './database.js';
import { sqlitePath } from './sqlite-uri.js';

export async function openDatabase(uri: string, properties: Properties): Promise<SqlDatabase> {
  if (/^(jdbc:)?sqlite/.test(uri)) return openSqlite(sqlitePath(uri));
  if (/^(jdbc:)?postgres/.test(uri)) {
    const { PostgresDatabase, postgresUrl } = await import('./postgres.js');
    return new PostgresDatabase(postgresUrl(uri, properties));
  }
  // Only the scheme is quoted, as the rest may hold a password.
  const scheme = /^(jdbc:)?[\w+]+:(?=\/\/)/.exec(uri)?.[0];
  throw new UnsupportedFeatureError(
    `The catalog's uri ${scheme ? `starts with "${scheme}"` : 'has no scheme'}. It must start with sqlite:///, postgresql:// or, for a REST catalog, https:// or http://.`,
  );
}
