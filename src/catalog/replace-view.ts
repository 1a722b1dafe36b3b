import { setTimeout as sleep } from 'node:timers/promises';
import { retryPolicy } from '../commit/retry-policy.js';
import { definitionUpdates, type ViewDefinition } from '../spec/view-updates.js';
import { CommitConflictError, CommitFailedError } from '../support/errors.js';
import type { ViewState, Views } from './backend.js';
import type { TableName } from './identifiers.js';

/** A definition does not depend on the one before it, so a lost race is simply run again. */
export async function replaceView(views: Views, view: TableName, definition: ViewDefinition): Promise<ViewState> {
  let base = await views.loadView(view);
  const nextWait = retryPolicy(base.metadata.properties);
  for (let attempts = 1; ; attempts++) {
    try {
      return await views.commitView(view, base, definitionUpdates(definition));
    } catch (error) {
      if (!(error instanceof CommitFailedError)) throw error;
    }
    const wait = nextWait(attempts);
    if (wait === undefined)
      throw new CommitConflictError(`Other writers kept replacing ${base.name} first. Try again.`);
    await sleep(wait);
    base = await views.loadView(view);
  }
}
