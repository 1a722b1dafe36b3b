// The layout of a table of saved versions. Its field ids are the source's plus four, after those of the four added
// columns, so that renamed, added and widened columns carry over by id.
import type { Batch } from '../../columns/vector/vector.js';
import type { TableState } from '../../engine/metadata/model.js';
import { planFiles } from '../../engine/read/plan-files.js';
import { readTasks } from '../../engine/read/read-tasks.js';
import { Schema } from '../../spec/schema.js';
import { ancestorsOf, headOf, type TableMetadata } from '../../spec/table-metadata.js';
import { childFields, isPrimitive, type NestedField, withChildFields } from '../../spec/types.js';
import { VERSION_FIELDS } from './added-columns.js';
import type { Backdated } from './timeline.js';

/** A table property that says what the versions are of: the source table, the key and the filter. */
export const VERSIONS_OF = 'icecore.versions.of';
const THROUGH = 'icecore.versions.through';
const FROM = 'icecore.versions.from';
const BACKDATED = 'icecore.versions.backdated';
const HAS_LATE_ARRIVALS = 'icecore.versions.has-late-arrivals';

/** A table property that is never taken back, as an undo of the saved table may bring them back. */
export const LATE_ARRIVALS = { [HAS_LATE_ARRIVALS]: 'true' };

export interface SavedState {
  /** The source's snapshot after which the versions start, unless they start with its first commit. */
  readonly from: bigint | undefined;
  /** The source's last commit that they take in. */
  readonly through: bigint | undefined;
  /** How backdated commits were last settled. */
  readonly backdated: Backdated;
  readonly hasLateArrivals: boolean;
}

/** For both the summary and the table's properties. */
export function markersOf({ from, through, backdated }: Omit<SavedState, 'hasLateArrivals'>): Record<string, string> {
  return { [FROM]: `${from ?? 'none'}`, [THROUGH]: `${through}`, [BACKDATED]: backdated };
}

/** The summary stays right after an undo of the saved table; the properties outlive its compaction and expiry. */
export function savedStateOf(metadata: TableMetadata): SavedState {
  const marked = [...ancestorsOf(metadata, headOf(metadata))].find(({ summary }) => THROUGH in summary);
  const markers = marked?.summary ?? metadata.properties;
  const idIn = (key: string) => (/^-?\d+$/.test(markers[key] ?? '') ? BigInt(markers[key]) : undefined);
  return {
    from: idIn(FROM),
    through: idIn(THROUGH),
    backdated: markers[BACKDATED] === 'insert' ? 'insert' : 'supersede',
    hasLateArrivals: HAS_LATE_ARRIVALS in metadata.properties,
  };
}

export function holdsVersions({ properties }: TableMetadata): boolean {
  return properties[VERSIONS_OF] !== undefined;
}

function shifted(field: NestedField): NestedField {
  const { type } = field;
  const id = field.id + VERSION_FIELDS.length;
  return { ...field, id, type: isPrimitive(type) ? type : withChildFields(type, childFields(type).map(shifted)) };
}

export function addedFieldsOf(fields: readonly NestedField[]): NestedField[] {
  return fields.slice(-VERSION_FIELDS.length).map((field, index) => ({ ...field, id: index + 1 }));
}

/** The fields of versions, with the ids that they have in the saved table. */
export function savedFields(fields: readonly NestedField[]): NestedField[] {
  return [...fields.slice(0, -VERSION_FIELDS.length).map(shifted), ...addedFieldsOf(fields)];
}

export async function* readSaved(
  saved: TableState,
  fields: readonly NestedField[],
  signal: AbortSignal | undefined,
): AsyncGenerator<Batch> {
  const tasks = await planFiles(saved, headOf(saved.metadata));
  for await (const { batch } of readTasks(saved, tasks, { schema: new Schema(fields), fields, signal })) yield batch;
}
