import { CommitFailedError } from '../support/errors.js';
import { MAIN_BRANCH, type TableMetadata } from './table-metadata.js';
import type { TableUpdate } from './updates.js';

/** The metadata field that each numeric requirement pins. */
export const PINNED_FIELDS = {
  'assert-last-assigned-field-id': 'lastColumnId',
  'assert-current-schema-id': 'currentSchemaId',
  'assert-last-assigned-partition-id': 'lastPartitionId',
  'assert-default-spec-id': 'defaultSpecId',
  'assert-default-sort-order-id': 'defaultSortOrderId',
} as const;

/** As Java's servers say them, which is what the protocol's compatibility kit looks for. */
const PIN_NAMES = {
  'assert-last-assigned-field-id': 'last assigned field id',
  'assert-current-schema-id': 'current schema',
  'assert-last-assigned-partition-id': 'last assigned partition id',
  'assert-default-spec-id': 'default partition spec',
  'assert-default-sort-order-id': 'default sort order',
};

/** What must still hold for a list of updates to be applied, as in the REST catalog's spec. */
export type TableRequirement =
  | { readonly type: 'assert-create' }
  | { readonly type: 'assert-table-uuid'; readonly uuid: string }
  /** A `snapshotId` of `null` requires that there is no such ref. */
  | { readonly type: 'assert-ref-snapshot-id'; readonly ref: string; readonly snapshotId: bigint | null }
  | { readonly type: keyof typeof PINNED_FIELDS; readonly value: number };

/** Throws `CommitFailedError` unless all hold. `metadata` is `undefined` where the table does not exist. */
export function checkRequirements(
  metadata: TableMetadata | undefined,
  requirements: readonly TableRequirement[],
): void {
  for (const requirement of requirements) {
    const broken = breachOf(metadata, requirement);
    if (broken) throw new CommitFailedError(`Requirement failed: ${broken}.`);
  }
}

function breachOf(metadata: TableMetadata | undefined, requirement: TableRequirement): string | false {
  if (requirement.type === 'assert-create') return metadata !== undefined && 'table already exists';
  if (!metadata) return 'table does not exist';
  switch (requirement.type) {
    case 'assert-table-uuid':
      return metadata.tableUuid.toLowerCase() !== requirement.uuid.toLowerCase() && 'UUID does not match';
    case 'assert-ref-snapshot-id': {
      const actual = metadata.refs.get(requirement.ref)?.snapshotId ?? null;
      return actual !== requirement.snapshotId && `"${requirement.ref}" is at ${actual}, not ${requirement.snapshotId}`;
    }
    default: {
      const actual = metadata[PINNED_FIELDS[requirement.type]];
      return (
        actual !== requirement.value &&
        `${PIN_NAMES[requirement.type]} changed: it is ${actual}, not ${requirement.value}`
      );
    }
  }
}

/** The requirements under which updates that were made for `base` mean the same on a catalog's newer metadata. */
export function requirementsFor(base: TableMetadata, updates: readonly TableUpdate[]): TableRequirement[] {
  const refs = new Set<string>();
  const pins = new Set<keyof typeof PINNED_FIELDS>();
  for (const update of updates) {
    const { action } = update;
    if ('refName' in update) refs.add(update.refName);
    if (action === 'add-schema') pins.add('assert-last-assigned-field-id');
    if (action === 'add-spec') pins.add('assert-last-assigned-partition-id');
    if (/schema|spec|sort-order|add-snapshot/.test(action)) pins.add('assert-current-schema-id');
    if (/spec/.test(action)) pins.add('assert-default-spec-id');
    if (action === 'set-default-sort-order') pins.add('assert-default-sort-order-id');
    // What may be removed depends on where every ref stands.
    if (/^remove-(snapshots|schemas|partition-specs)$/.test(action)) {
      for (const name of [MAIN_BRANCH, ...base.refs.keys()]) refs.add(name);
    }
  }
  const requirements: TableRequirement[] = base.tableUuid ? [{ type: 'assert-table-uuid', uuid: base.tableUuid }] : [];
  for (const ref of refs) {
    requirements.push({ type: 'assert-ref-snapshot-id', ref, snapshotId: base.refs.get(ref)?.snapshotId ?? null });
  }
  for (const type of pins) requirements.push({ type, value: base[PINNED_FIELDS[type]] });
  return requirements;
}
