import type { Command } from 'commander';
import type { Context } from './context.js';

/** A file in `commands/`. Help loads them all, so each loads its own work with `await import`. */
export interface CommandModule {
  define(command: Command, context: Context): void;
}

/** One line a command, under its heading in the help. */
export const COMMANDS: Record<string, Record<string, () => Promise<CommandModule>>> = {
  'Read:': {
    scan: () => import('./commands/scan.js'),
    sql: () => import('./commands/sql.js'),
  },
  'Write:': {
    import: () => import('./commands/import.js'),
  },
  'History:': {
    // Commits, changes, branches and tags.
  },
  'Look inside:': {
    inspect: () => import('./commands/inspect.js'),
    anatomy: () => import('./commands/anatomy.js'),
    verify: () => import('./commands/verify.js'),
  },
  'Maintain:': {
    // Compaction and clean-up.
  },
  'Catalog:': {
    // Namespaces and tables.
  },
  'More:': {
    // Everything else.
    serve: () => import('./commands/serve.js'),
    connect: () => import('./commands/connect.js'),
  },
};
