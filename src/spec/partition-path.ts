import { toBase64 } from '../support/bytes.js';
import type { Datum } from './datum.js';
import type { PartitionSpec, PartitionTuple } from './partition-spec.js';
import { partitionFields, type TableMetadata } from './table-metadata.js';
import { formatDate } from './temporal.js';
import type { Transform } from './transforms.js';
import type { IcebergType } from './types.js';
import { fromDatum } from './values.js';

/** File systems allow 255 bytes in a name. */
const LONGEST_PART = 120;

/** Such as `order_ts_day=2026-08-03/country=PE`. It is escaped, so that no name or value can leave its folder. */
export function partitionPath(metadata: TableMetadata, spec: PartitionSpec, partition: PartitionTuple): string {
  const fields = partitionFields(metadata, spec);
  return spec.fields
    .map(
      ({ name, transform }, index) =>
        `${escaped(name)}=${escaped(partitionValueText(transform, fields[index].type, partition[index]))}`,
    )
    .join('/');
}

function escaped(text: string): string {
  const encoded = encodeURIComponent(text.toWellFormed()).replace(
    /[!'()*~]/g,
    (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`,
  );
  return encoded.replaceAll('%20', '+').slice(0, LONGEST_PART).replace(/%.?$/, '');
}

/** A partition value as people read it: a month as `2026-08` rather than 679. */
export function partitionValueText({ kind }: Transform, type: IcebergType, value: Datum | null): string {
  if (value === null) return 'null';
  const ordinal = value as number;
  const twoDigits = (part: number) => String(part).padStart(2, '0');
  if (kind === 'year') return String(1970 + ordinal);
  if (kind === 'month') return `${1970 + Math.floor(ordinal / 12)}-${twoDigits((((ordinal % 12) + 12) % 12) + 1)}`;
  if (kind === 'hour') return `${formatDate(Math.floor(ordinal / 24))}-${twoDigits(((ordinal % 24) + 24) % 24)}`;
  const plain = fromDatum(type, value, 'string');
  return plain instanceof Uint8Array ? toBase64(plain) : String(plain);
}
