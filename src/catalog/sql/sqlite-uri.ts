import { resolvePath } from '#platform';
import { ValidationError } from '../../support/errors.js';

export const IN_MEMORY = ':memory:';

/** The file of a URI as SQLAlchemy or JDBC spell it: `sqlite:///relative.db`, `sqlite:////absolute.db`. */
export function sqlitePath(uri: string): string {
  const match = /^(?:sqlite(?:\+\w+)?:\/\/(?:\/|$)|jdbc:sqlite:(?:file:)?)([^?]*)/.exec(uri);
  if (!match)
    throw new ValidationError(
      `"${uri}" is no SQLite URI. Write sqlite:///relative/path.db or sqlite:////absolute/path.db.`,
    );
  return match[1] === '' || match[1] === IN_MEMORY ? IN_MEMORY : resolvePath(match[1]);
}
