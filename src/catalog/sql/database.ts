export type SqlValue = string | null;

export interface SqlStatement {
  /** With `?` for each parameter. */
  readonly sql: string;
  readonly parameters?: readonly SqlValue[];
  /** If it changes no row, the whole transaction is undone. */
  readonly mustChange?: boolean;
}

/** What the SQL catalog needs from a database. Failures are `CatalogError`s. */
export interface SqlDatabase {
  /** The columns of a table, in lower case; none if it, or the whole database, does not exist. Creates nothing. */
  columnsOf(table: string): Promise<string[]>;
  query(sql: string, parameters: readonly SqlValue[]): Promise<Record<string, SqlValue>[]>;
  /**
   * Runs the statements as one transaction. Resolves to `false`, with nothing changed, if one breaks a key or changes no
   * row that it must. Throws `CommitStateUnknownError` if the outcome is not known.
   */
  execute(statements: readonly SqlStatement[]): Promise<boolean>;
  close(): Promise<void>;
}
