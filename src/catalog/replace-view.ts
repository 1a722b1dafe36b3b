import { commitOnLatest } from '../engine/change/commit/lost-races.js';
import { definitionUpdates, type ViewDefinition } from '../spec/view-updates.js';
import { CatalogError, CommitConflictError } from '../support/errors.js';
import type { ViewState, Views } from './backend.js';
import { dotted, type TableName } from './identifiers.js';

/** A definition does not depend on the one before it, so a lost race is simply run again. */
export function replaceView(views: Views, view: TableName, definition: ViewDefinition): Promise<ViewState> {
  return commitOnLatest(
    async () => [await views.loadView(view)],
    ([base]) =>
      () =>
        views.commitView(view, base, definitionUpdates(definition)),
    (cause, verdict) =>
      verdict === 'refused'
        ? new CatalogError(`${dotted(view)} was not replaced, though nobody else changed it. ${cause.message}`, {
            cause,
          })
        : new CommitConflictError(`Other writers kept replacing ${dotted(view)} first. Try again.`, { cause }),
  );
}
