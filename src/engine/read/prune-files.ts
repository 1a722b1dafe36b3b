// What manifests say about rows, put to a filter.

import { datumFromBytes } from '../../spec/datum.js';
import { isMetadataColumn } from '../../spec/metadata-columns.js';
import { partitionFields, specById, type TableMetadata } from '../../spec/table-metadata.js';
import { isOrdered } from '../../spec/types.js';
import type { Expression } from '../expressions/expression.js';
import { residualOfPartition, residualOfPartitions } from '../expressions/partitions.js';
import { knowledgeOfCounts, residual } from '../expressions/residual.js';
import type { DataFile, ManifestFile } from '../metadata/model.js';

export function residualOfManifest(filter: Expression, metadata: TableMetadata, manifest: ManifestFile): Expression {
  const spec = specById(metadata, manifest.partitionSpecId);
  if (manifest.partitions?.length !== spec.fields.length) return filter;
  return residualOfPartitions(filter, spec, (index) => {
    const { containsNull, containsNan, lowerBound, upperBound } = manifest.partitions?.[index] ?? {};
    const { type } = partitionFields(metadata, spec)[index];
    return knowledgeOfCounts(type, {
      nullCount: containsNull === false ? 0 : undefined,
      nanCount: containsNan === false ? 0 : undefined,
      lower: lowerBound && datumFromBytes(type, lowerBound),
      upper: upperBound && datumFromBytes(type, upperBound),
    });
  });
}

export function residualOfFile(filter: Expression, metadata: TableMetadata, file: DataFile): Expression {
  const rest = residualOfPartition(filter, specById(metadata, file.specId), file.partition);
  // The metrics of a delete file say nothing about the rows that it deletes.
  if (file.content !== 'data') return rest;
  return residual(rest, ({ fieldId, type }) => {
    if (!isOrdered(type) || isMetadataColumn(fieldId)) return undefined;
    const [lower, upper] = [file.lowerBounds?.get(fieldId), file.upperBounds?.get(fieldId)];
    const valueCount = file.valueCounts?.get(fieldId);
    // Some writers count neither a value nor a null where the struct around a field is null.
    const coversAllRows = valueCount === undefined || valueCount === file.recordCount;
    return knowledgeOfCounts(type, {
      valueCount: coversAllRows ? valueCount : undefined,
      nullCount: coversAllRows ? file.nullValueCounts?.get(fieldId) : undefined,
      nanCount: file.nanValueCounts?.get(fieldId),
      lower: lower && datumFromBytes(type, lower),
      upper: upper && datumFromBytes(type, upper),
    });
  });
}
