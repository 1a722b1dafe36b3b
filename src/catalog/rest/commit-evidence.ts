// A commit has succeeded when the table shows it, whatever the status of the answer.
import type { TableChange } from '../../engine/change/commit/table-store.js';
import type { TableState } from '../../engine/metadata/model.js';
import { applyUpdates } from '../../spec/apply-updates.js';
import { refToJson } from '../../spec/snapshot.js';
import type { TableMetadata } from '../../spec/table-metadata.js';
import { CommitStateUnknownError } from '../../support/errors.js';
import { stringifyJson } from '../../support/json.js';

type Facts = Map<string, unknown>;

export function notShown(name: string, what: string): Error {
  return new CommitStateUnknownError(
    `The catalog accepted the commit to ${name}, but does not show ${what}. Look before you repeat it.`,
  );
}

/**
 * Gives a check that passes on a state, unless something that the change alters is as it was before. It asks no more,
 * because servers renumber ids, and the state may hold later commits too.
 */
export function commitCheck(
  { base, updates }: TableChange,
  { hasHistory }: { readonly hasHistory: boolean },
): (state: TableState) => TableState {
  const before = factsOf(base.metadata, hasHistory);
  const expected = factsOf(applyUpdates(base.metadata, updates, Date.now()), hasHistory);
  const altered = [...new Set([...before.keys(), ...expected.keys()])].filter(
    (fact) => before.get(fact) !== expected.get(fact),
  );
  return (state) => {
    const shown = factsOf(state.metadata, hasHistory);
    const lost = altered.find((fact) => shown.get(fact) === before.get(fact));
    if (lost) throw notShown(base.name, `the change to its ${lost}`);
    return state;
  };
}

/** Statistics files and the logs are left out, as Glue's answers leave them out. */
function factsOf(metadata: TableMetadata, hasHistory: boolean): Facts {
  const facts: Facts = new Map<string, unknown>([
    ['format version', metadata.formatVersion],
    ['location', metadata.location],
    ['schema', metadata.currentSchemaId],
    ['partition spec', metadata.defaultSpecId],
    ['sort order', metadata.defaultSortOrderId],
  ]);
  for (const [name, ref] of metadata.refs) facts.set(`${ref.type} ${name}`, stringifyJson(refToJson(ref)));
  for (const [key, value] of Object.entries(metadata.properties)) facts.set(`property ${key}`, value);
  if (hasHistory) for (const { snapshotId } of metadata.snapshots) facts.set(`snapshot ${snapshotId}`, true);
  return facts;
}
