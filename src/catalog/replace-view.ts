import { retryPolicy } from '../commit/retry-policy.js';
import { definitionUpdates, type ViewDefinition } from '../spec/view-updates.js';
import { sleep } from '../support/concurrency.js';
import { CatalogError, CommitConflictError, CommitFailedError } from '../support/errors.js';
import type { ViewState, Views } from './backend.js';
import type { TableName } from './identifiers.js';

/** A conflict that recurs while the view stays the same is no race. */
const MAX_REFUSED_UNCHANGED = 3;

/** A definition does not depend on the one before it, so a lost race is simply run again. */
export async function replaceView(views: Views, view: TableName, definition: ViewDefinition): Promise<ViewState> {
  let base = await views.loadView(view);
  const nextWait = retryPolicy(base.metadata.properties);
  let refusedUnchanged = 0;
  for (let attempts = 1; ; attempts++) {
    let refusal: CommitFailedError;
    try {
      return await views.commitView(view, base, definitionUpdates(definition));
    } catch (error) {
      if (!(error instanceof CommitFailedError)) throw error;
      refusal = error;
    }
    const wait = nextWait(attempts);
    if (wait === undefined)
      throw new CommitConflictError(`Other writers kept replacing ${base.name} first. Try again.`, { cause: refusal });
    await sleep(wait);
    const current = await views.loadView(view);
    refusedUnchanged = current.metadataLocation === base.metadataLocation ? refusedUnchanged + 1 : 0;
    if (refusedUnchanged === MAX_REFUSED_UNCHANGED) {
      throw new CatalogError(`${base.name} was not replaced, though nobody else changed it. ${refusal.message}`, {
        cause: refusal,
      });
    }
    base = current;
  }
}
