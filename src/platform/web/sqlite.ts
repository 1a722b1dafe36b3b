import type { SqlDatabase } from '../../catalog/sql/database.js';
import { lacking } from './lacking.js';

export function openSqlite(_path: string): SqlDatabase {
  throw lacking(
    'A SQLite catalog needs a local disk',
    "Give the uri of a REST catalog, or the type 'd1' or 'in-memory'.",
  );
}
