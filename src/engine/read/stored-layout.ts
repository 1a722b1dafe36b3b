// Which of a Parquet file's columns a read takes.
import {
  type LeafField,
  leavesOf,
  NO_ID,
  type ParquetField,
  selectFields,
  withMappedIds,
} from '../../formats/parquet/file-schema.js';
import { isMetadataColumn } from '../../spec/metadata-columns.js';
import { NAME_MAPPING_PROPERTY, type NameMapping, nameMappingOf, parseNameMapping } from '../../spec/name-mapping.js';
import { specById, type TableMetadata } from '../../spec/table-metadata.js';
import type { NestedField } from '../../spec/types.js';
import { fieldsAtAnyDepth } from '../../spec/widened-columns.js';
import { type Widening, wideningOf } from './read-widened.js';

export interface StoredLayout {
  /** Whichever parts of the wanted fields the file has. */
  readonly selected: readonly ParquetField[];
  readonly leaves: readonly LeafField[];
  /** The same for some of those fields. */
  select(fields: readonly NestedField[]): readonly ParquetField[];
  readonly widening: Widening | undefined;
  /** Whether no wanted value comes from which file a row is in, as those of partition and metadata columns may. */
  readonly isSelfContained: boolean;
}

/** Without the property, names are all there is to go by: those of the table's first schema, which such files predate. */
export function nameMappingFor({ properties, schemas }: TableMetadata): NameMapping {
  const text = properties[NAME_MAPPING_PROPERTY];
  return text === undefined ? nameMappingOf(schemas[0].fields) : parseNameMapping(text);
}

const lastLayouts = new WeakMap<
  readonly NestedField[],
  { metadata: TableMetadata; specId: number; stored: readonly ParquetField[]; layout: StoredLayout }
>();

/** Files of one schema and spec that are opened in turn get the same object. */
export function layoutOf(
  metadata: TableMetadata,
  specId: number,
  stored: readonly ParquetField[],
  wanted: readonly NestedField[],
): StoredLayout {
  const last = lastLayouts.get(wanted);
  if (last?.metadata === metadata && last.specId === specId && last.stored === stored) return last.layout;
  const spec = specById(metadata, specId);
  const fromPartition = spec.fields
    .filter(({ transform }) => transform.kind === 'identity')
    .map(({ sourceId }) => sourceId);
  // An identity partition's value comes before a column that is only matched by name.
  const all = stored.some((field) => field.id !== NO_ID)
    ? stored
    : withMappedIds(stored, nameMappingFor(metadata)).filter(({ id }) => !fromPartition.includes(id));
  const widening = wideningOf(metadata, all, wanted);
  const select = (fields: readonly NestedField[]) => selectFields(all, widening?.asStored(fields) ?? fields);
  const selected = select(wanted);
  const leaves = selected.flatMap(leavesOf);
  const lacks = (id: number) =>
    !leaves.some((leaf) => leaf.id === id) && fieldsAtAnyDepth(wanted).some((field) => field.id === id);
  const isSelfContained = !wanted.some(({ id }) => isMetadataColumn(id)) && !fromPartition.some(lacks);
  const layout = { selected, leaves, select, widening, isSelfContained };
  lastLayouts.set(wanted, { metadata, specId, stored, layout });
  return layout;
}
